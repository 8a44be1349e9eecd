"""Builds the catalogue: a Sphinx site with a page for each operator."""
