"""What the topics share: reading answers, searching for a counterexample, proving, and showing the result."""
