"""Child processes, for work that may crash or needs an environment of its own."""
