"""The rows of the table, a module for each family of functions. Every module here is loaded."""
