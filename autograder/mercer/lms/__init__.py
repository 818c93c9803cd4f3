"""The way in from a learning management system, and the way back: archives, rosters and grade files."""
