"""Features, models, training, evaluation and prediction."""

import os

# By default torch's idle threads spin for so long that one other busy program slows a run thirtyfold.
os.environ.setdefault("GOMP_SPINCOUNT", "2000")
