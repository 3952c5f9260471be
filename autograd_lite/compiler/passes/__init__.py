"""The passes: from a graph of single numbers to loops that give its value and its gradient."""
