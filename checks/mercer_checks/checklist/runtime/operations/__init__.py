"""How rows, scores and their labels pass through any call, operator or subscript."""
