"""Cards in CSV and xlsx files."""
