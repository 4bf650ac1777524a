"""Features, models, training, evaluation and prediction."""
