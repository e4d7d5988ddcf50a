"""Reading CSV and xlsx files as people save them, and writing ones that read back unchanged."""
