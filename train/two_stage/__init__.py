"""Fooshee et al. §2.5–2.7: a source and sink filter, orbital pairing, and a Siamese ranker."""
