"""Layouts in the Layout Interchange Format (LIF) of the VDMA."""
