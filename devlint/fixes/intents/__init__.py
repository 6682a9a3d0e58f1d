"""One handler for each kind of edit intent."""
