"""Fooshee et al. §3.4: sources and sinks from SMILES characters, with the other reactants as context."""
