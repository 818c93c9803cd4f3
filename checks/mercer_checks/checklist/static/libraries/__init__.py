"""Stand-ins for library functions and methods. `dispatch` picks one for each call."""
