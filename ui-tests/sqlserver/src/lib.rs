//! Empty: the cases in `tests/mistakes` are checked against the scripts in `sql`.
