"""Showing a graph: pictures, the stepper, worked solutions and plots. All escaping lives here."""
