"""Tables and mathematics as text, LaTeX and MathML, and the worked solution."""
