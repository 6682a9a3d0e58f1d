"""The built-in rules, found through the `devlint.rules` entry point."""
