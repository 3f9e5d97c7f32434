"""Traces a function with a signature: its arguments, what it sees of them, and its calls of others."""
