"""What a step is: molecules, arrows, the engine that applies them, labels and identity."""
