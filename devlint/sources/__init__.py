"""Find files, decode scripts and notebooks, map positions and outline code."""
