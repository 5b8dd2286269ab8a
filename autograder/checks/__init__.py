"""Running an assignment's pytest checks, one at a time, on one student's program."""
