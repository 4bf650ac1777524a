"""Routes of several steps to a structure, a formula or a mass."""
