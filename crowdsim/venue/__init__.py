"""Ground, walls, places and routes, derived from a `Scene`."""
