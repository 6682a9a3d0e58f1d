"""A file's statements, names and imports, and the changes that a fix makes to them."""
