"""The passes that every build needs: they check each node, infer shapes and fold constants."""
