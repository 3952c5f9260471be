"""Backprop one step at a time: on a page, as slides, and in the terminal."""
