"""Measurements against the targets. Nothing here runs in the tests."""
