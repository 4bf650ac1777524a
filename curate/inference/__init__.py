"""Finding the arrows between two sides, with no trained model."""
