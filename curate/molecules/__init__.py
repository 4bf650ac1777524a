"""Molecules as curlyarrow reads them: any valence, any Kekulé form, and only real stereo."""
