"""Tests of a course itself: its solutions, its blanks, its sample answers and mutants of its solutions."""
