"""The forms of life model."""
