"""How the built-in model is made, from open data alone."""
