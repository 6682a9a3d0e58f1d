"""Settings: their keys, their files, and how flags lie over them."""
