"""A rule package written for devlint 0.1.0. It stands for those of other people, so never update it."""
