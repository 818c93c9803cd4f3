# Tests the course, and grades what is pushed to submitted/.
# This repository holds the solutions and its logs hold marks: keep it private, and give students no access.
name: Grade

on:
  push:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  grade:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version-file: .github/mercer/.python-version
          cache: pip
          cache-dependency-path: .github/mercer/requirements.txt
      - name: Install the Mercer that this repository carries
        run: python -m pip install -r .github/mercer/requirements.txt
      - name: Verify the course
        run: mercer verify
      - name: Grade submitted/
        run: mercer grade --require-sandbox --json results/results.json --junit results/junit.xml
      - name: Keep the results
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: results
          path: results/
          if-no-files-found: ignore
          retention-days: 30
