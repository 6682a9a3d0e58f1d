"""Which collectives run under which conditions on the rank."""
