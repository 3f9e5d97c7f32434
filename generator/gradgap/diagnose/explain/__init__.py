"""Answers about an op, a Python function or a pasted error, from the records alone."""
