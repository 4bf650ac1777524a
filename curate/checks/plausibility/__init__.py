"""Whether a step that keeps every electron is also one that a chemist would believe."""
