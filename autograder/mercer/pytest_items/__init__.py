"""What the pytest plugin loads once one of its options is given."""
