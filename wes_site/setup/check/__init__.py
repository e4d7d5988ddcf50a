"""The site check: what would stop work."""
