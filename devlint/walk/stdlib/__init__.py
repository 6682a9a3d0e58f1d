"""What the walk knows of Python's own library. `natives.py` lists it all."""
