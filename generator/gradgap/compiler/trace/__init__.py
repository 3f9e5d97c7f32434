"""Runs a Python function on stand-ins that record what it does, once for each path."""
