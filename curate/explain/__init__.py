"""Whole mechanisms for overall reactions, from templates."""
