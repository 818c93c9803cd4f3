"""How values cross: as checked JSON data into the judge, and by pickle out of it."""
