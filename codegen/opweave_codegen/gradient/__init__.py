"""Derives the gradient of a formula, as another formula."""
