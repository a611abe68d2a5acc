"""`--audio`: the front end that makes a model's features from PCM, and the detector that follows the model."""
