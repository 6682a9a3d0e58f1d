"""Results that are kept between runs, as plain data that is keyed on content."""
