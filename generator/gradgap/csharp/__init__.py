"""IR in, C# out. Knows no TensorFlow."""
