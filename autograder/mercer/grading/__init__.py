"""From a submission to a result, and from results into the gradebook."""
