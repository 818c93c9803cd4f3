"""nbgrader's database. No other package opens it."""
