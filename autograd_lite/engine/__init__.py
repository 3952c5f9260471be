"""The engine. Read `value` first (a node and the backward pass), then `ops` (the rules)."""
