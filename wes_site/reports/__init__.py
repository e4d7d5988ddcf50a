"""What a site did in any span of time."""
