"""What follows from a step: its keys, labels, class and fingerprints."""
