"""Turns loaded specs into the frozen model, or into located errors."""
