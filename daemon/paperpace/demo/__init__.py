"""An exchange and markets that are made up, for the demo."""
