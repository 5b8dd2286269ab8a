"""Our assignments and grades, in the forms that other tools take."""
