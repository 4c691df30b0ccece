"""Telling a person what matters, once, on the services that they chose."""
