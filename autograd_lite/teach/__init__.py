"""What a lesson shows, as plain data: steps, paths, names, folded graphs and formulas."""
