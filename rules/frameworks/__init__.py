"""What each library does: tables in TOML, and small models where no table can say it."""
