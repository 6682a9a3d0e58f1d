"""Loads fact files and chooses facts by release."""
