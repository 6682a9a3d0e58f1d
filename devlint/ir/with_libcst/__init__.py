"""The complete front end: libcst reads syntax that is newer than the running Python, and judges validity."""
