"""Python itself: a cell's tree, then its expressions, calls and statements."""
