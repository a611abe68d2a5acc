"""The one reader of users' data: frames of tensors, and class names."""
