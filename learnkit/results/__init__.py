"""What a run found: its history, guess and advice, and saved hypotheses."""
