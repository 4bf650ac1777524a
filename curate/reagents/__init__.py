"""Reagents and solvents by name, and flasks as chemists type them."""
