"""Frozen records in TensorFlow's terms. Imports nothing else from gradgap."""
