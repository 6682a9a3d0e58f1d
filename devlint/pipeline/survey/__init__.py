"""Read every file as text, and choose the entry points that are worth a walk."""
