"""Renders the frozen model as C++."""
