"""Reading a typed formula, and building its graph."""
