"""The two ends of the bridge, over which a test in the judge uses what the student made."""
