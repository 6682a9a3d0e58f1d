"""One run from paths to findings: what the library and the command share."""
