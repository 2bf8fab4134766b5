"""Frames, charts and pages, and the execution of the notebooks that show them."""
