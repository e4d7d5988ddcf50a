"""The shift report's page and its export."""
