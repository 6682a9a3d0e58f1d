"""What several libraries share, and the libraries of which one line is known."""
