"""`mercer audit --fix` and `--diff`: the repairs that can be made safely."""
