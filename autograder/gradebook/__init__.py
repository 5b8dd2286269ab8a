"""Every attempt, result and staff decision of a course, and the grades that follow from them.

with Gradebook(course) as book:                 # database.py
    intake.take_in(book, assignment, ...)       # a download's hand-ins and class list
    Batch(book, judges, out).run(students)      # grades what is stale
    staff_decisions.add(book, assignment, ...)  # marks, overrides and extensions
    for grade in grades.read(book, assignment): # computed on every read; never stored
        release.why_withheld(grade, version)    # whether it may go to an LMS
"""
