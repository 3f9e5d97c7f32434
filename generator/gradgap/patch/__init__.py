"""A change for a TensorFlow.NET checkout: gradients, their tests and a pull request."""
