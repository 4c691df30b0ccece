"""From bars to the samples that models learn from."""
