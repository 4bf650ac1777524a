"""A snapshot served read-only by Datasette."""
