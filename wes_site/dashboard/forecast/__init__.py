"""The forecast's page, with what-ifs side by side."""
