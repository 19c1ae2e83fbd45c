"""Ready problems: each module offers `problem()`."""
