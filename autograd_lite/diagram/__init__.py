"""Pictures of a graph: what goes in each box, and how Graphviz draws it."""
