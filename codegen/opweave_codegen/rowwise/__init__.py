"""Turns a row formula into sweeps over its rows, and the rule for its shapes."""
