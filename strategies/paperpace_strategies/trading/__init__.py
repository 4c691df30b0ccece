"""From forecasts to positions, and from positions to returns."""
