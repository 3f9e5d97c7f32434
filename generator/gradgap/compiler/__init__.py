"""Python gradient functions in, a small IR out. Knows no C#."""
