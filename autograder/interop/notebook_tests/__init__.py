"""Grading an assignment that was imported from nbgrader or otter.

A notebook is run twice. In the shared run (shared_run.py) its tests run beside the student's code,
as in the original tool, and that gives the score. In the confirming run (confirm.py) each test that
passed runs in a process of its own, and reaches the student's names through the boundary. A pass
that is not confirmed holds the score.
"""
