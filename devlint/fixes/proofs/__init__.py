"""Walks that show a fix to be safe: all that it could change is seen, and known to be indifferent to it."""
