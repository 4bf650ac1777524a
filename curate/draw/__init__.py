"""Pictures of steps."""
