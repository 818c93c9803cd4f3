"""The interpreter's values, the marks that they carry, and the state of one interpretation."""
