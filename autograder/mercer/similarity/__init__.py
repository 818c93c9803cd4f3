"""Evidence of copying: what a few submissions share and the rest of the class does not. It changes no mark."""
