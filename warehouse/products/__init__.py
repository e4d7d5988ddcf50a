"""The SKU list: what a product is called, what it looks like and how it is scanned."""
