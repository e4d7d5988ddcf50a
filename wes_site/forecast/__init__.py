"""Forecasts as the site sees them: asking for one, the snapshot that it starts from, and its result."""
