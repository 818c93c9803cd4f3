"""A class's run: what to grade, grading it in parallel or on a cluster, and where each student stands."""
