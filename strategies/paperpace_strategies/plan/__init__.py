"""The settings, and the line-up of strategies that follows from them."""
