"""Reading answers as they were printed."""
