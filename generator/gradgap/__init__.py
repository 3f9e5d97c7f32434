"""TensorFlow's gradients for TensorFlow.NET."""
