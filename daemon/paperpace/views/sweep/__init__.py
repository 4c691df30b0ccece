"""A sweep in words and tables, the same on a page and in a terminal."""
