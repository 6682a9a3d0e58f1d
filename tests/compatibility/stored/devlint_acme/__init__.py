"""It stands for other people's rule packages, so it changes only by an upgrade step of CHANGELOG.md."""
