"""What a run found: its history, its guess, its advice, and what is new in it."""
