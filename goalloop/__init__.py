"""Done is computed, never claimed."""
