"""The project folder: its DuckDB store, history and snapshots."""
