- id: mercer-audit
  name: mercer audit
  description: Check SVM code for leaks, poor grids and misleading scores, without running it.
  entry: mercer audit
  language: python
  types_or: [python, jupyter]
