"""How good the forecasts were, and what may be concluded."""
