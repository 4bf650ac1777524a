"""Reactions made from templates."""
