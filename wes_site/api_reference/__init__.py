"""What /api/v1/docs says beyond the shapes, so that it is enough by itself."""
