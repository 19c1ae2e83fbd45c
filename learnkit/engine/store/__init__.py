"""What is known so far, and how it scores against the incumbent."""
