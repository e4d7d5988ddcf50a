"""The lists that import from spreadsheets and export to them."""
