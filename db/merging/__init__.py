"""Bringing in another project, or a copy of this one that was worked on apart."""
