"""One recursive interpreter of Python. Whatever else a program does, it reaches through `Hooks`."""
