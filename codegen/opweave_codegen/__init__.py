"""The opweave generator: load -> check -> frozen model -> emit -> write."""
