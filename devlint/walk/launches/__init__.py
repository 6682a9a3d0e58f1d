"""Turn what the shell reader finds into events and entry points, and give a program its command line."""
