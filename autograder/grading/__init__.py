"""From a submission to its Result, in one process or in many."""
