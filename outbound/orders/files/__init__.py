"""Orders in a CSV or xlsx file, a line to a row."""
