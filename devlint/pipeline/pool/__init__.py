"""Run surveys and walks, here or in worker processes."""
