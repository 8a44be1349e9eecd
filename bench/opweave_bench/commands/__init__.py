"""`opweave bench` and `opweave dashboard`."""
