"""The charts of the page and the reports."""
