"""Pure functions from the model to verdicts and findings. No I/O; the clock is passed in."""
