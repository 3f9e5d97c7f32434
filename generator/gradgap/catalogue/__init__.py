"""Builds the catalogue by running TensorFlow, in a child process."""
