"""Alarms that nobody has acknowledged, by mail or chat."""
