"""A student's work as HTML for staff: code, Markdown with mathematics, figures and notebooks.

All of it is untrusted. Nothing that comes out of here runs a script or fetches anything.
"""
