"""What a process does to its devices: milestones, the environment, places and forks."""
