"""What every part of a walk shares: the heap, the paths, the values and the process."""
