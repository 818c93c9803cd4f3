"""What the grader's processes share: their channel, clock, outputs and confinement."""
