"""Berthline as the master control of VDA 5050 vehicles. docs/vehicles.md describes the behaviour."""
