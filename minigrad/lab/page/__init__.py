"""What a page, or the grader in its sandbox, asks of Python."""
