"""Turns a user's specs into one shared library."""
