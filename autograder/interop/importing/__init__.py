"""Reading assignments that were written for nbgrader or otter into a course."""
