"""Where facts come from: TensorFlow, a built binding, or the records of both."""
