"""What `mercer package` builds: for students, for Gradescope, and for a course's own workflow."""
