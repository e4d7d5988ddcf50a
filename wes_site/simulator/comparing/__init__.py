"""The same work under several policies and fleet sizes."""
