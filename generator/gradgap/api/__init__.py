"""Which of Python's public functions become `GradGap.TF`, with their signatures and their cases."""
