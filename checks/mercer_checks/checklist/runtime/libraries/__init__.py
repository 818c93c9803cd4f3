"""Calls into libraries. `dispatch` makes each one, and those of scikit-learn become events."""
