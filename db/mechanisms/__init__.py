"""Stored mechanisms: reading, checking and changing them."""
