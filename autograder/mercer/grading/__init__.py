"""From one submission to its result. Nothing here opens the gradebook."""
