"""Chemistry as pure functions: steps, arrows, checks, identity, formats and drawing."""
