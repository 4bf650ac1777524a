"""Molecules that stand by: adding, removing and suggesting them, and noticing one that would react."""
