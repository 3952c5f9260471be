"""One walkthrough of a graph: its order, names, lines, steps, paths and equations."""
