# Runs the tests that you can see in your notebooks, on each push. It is a check for you, not your mark.
name: Check

on:
  push:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
          cache: pip
      - name: Install the checks
        run: python -m pip install -r requirements.txt
      - name: Run the visible tests of the notebooks that you have begun
        run: pytest --mercer-skip-blank assignments
