"""Plain data that the stages hand each other."""
