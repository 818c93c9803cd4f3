"""Making a course or an assignment, and releasing it."""
