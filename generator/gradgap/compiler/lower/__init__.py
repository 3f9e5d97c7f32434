"""From a program to statements, with variables and names."""
