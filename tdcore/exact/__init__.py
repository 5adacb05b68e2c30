"""The exact answers, worked out from a world's table."""
