"""Reads YAML into plain data that remembers where each part was written."""
