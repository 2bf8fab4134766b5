"""Text to model and back: the only code that knows the syntax of a file."""
