"""From a student's text or sympy tree to a formula that is safe to evaluate, and to its value."""
