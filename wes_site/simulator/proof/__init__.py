"""Shifts on a small two-level site, made up from a seed: all kinds of work, a restless supervisor, and faults."""
