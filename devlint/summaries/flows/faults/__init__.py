"""Judge a flow. Each file finds one kind of fault."""
