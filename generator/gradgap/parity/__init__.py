"""The same cases on both runtimes, and the verdicts."""
