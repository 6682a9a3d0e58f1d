"""Calls and imports of code outside the project, as facts and models describe them."""
