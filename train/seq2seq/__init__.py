"""Nam and Kim: overall reactions as translation from SMILES to SMILES."""
