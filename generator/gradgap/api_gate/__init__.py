"""The gate for `GradGap.TF`: each call is made in Python and in C#, in every way that a program may."""
