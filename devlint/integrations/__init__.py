"""devlint inside other tools. These modules use only the public API."""
