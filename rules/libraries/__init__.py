"""One folder for each library: tables in TOML, and small models where no table can say it."""
