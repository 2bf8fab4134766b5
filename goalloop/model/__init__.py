"""Frozen objects that every format is read into. Nothing here does I/O."""
