"""Find projects and their files, decode and outline scripts and notebooks, read pins and suppressions."""
