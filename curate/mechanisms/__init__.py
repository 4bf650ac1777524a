"""Whole mechanisms: their order, checks, net reaction, and changes that carry through their steps."""
