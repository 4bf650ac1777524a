"""The default model: a graph encoder and a decoder that points along the electron path."""
