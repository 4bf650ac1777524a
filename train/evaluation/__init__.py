"""Measuring models on steps that they were not trained on, and reporting it."""
