"""Snapshots: making, splitting, reading, comparing and exporting them."""
