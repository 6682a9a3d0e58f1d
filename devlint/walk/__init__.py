"""Walk the code from an entry point, keep the state of the process, and emit events.

Other packages use only `entries.walk` and `LibraryCall`.
"""
