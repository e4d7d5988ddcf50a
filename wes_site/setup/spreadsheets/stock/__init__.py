"""Containers and what is in them. The floor has the last word on a container that is known."""
