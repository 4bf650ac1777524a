"""Steps, their arrows, and the engine that applies them."""
