"""Findings about a single step."""
