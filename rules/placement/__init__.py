"""DEV4: which device the work lands on."""
