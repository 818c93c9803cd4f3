"""`mercer mark`: a local page for everything that needs a person."""
