"""The rows, one module per family of ops. Every module here is loaded."""
