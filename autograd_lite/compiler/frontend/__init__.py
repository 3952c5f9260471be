"""The front end: from a Python function to a graph that holds for every input, or a refusal."""
