"""Where a project is, which files it has, and what it pins."""
