"""Reading mechanisms as they were drawn: Marvin and ChemDraw files."""
