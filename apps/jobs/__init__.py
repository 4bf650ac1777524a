"""Background jobs: a queue in the project folder, and workers that outlive whoever submitted."""
