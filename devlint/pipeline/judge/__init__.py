"""Walk entry points, let the rules judge the events, merge their findings and try the fixes."""
