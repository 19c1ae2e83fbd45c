"""The loop that every strategy runs through. Start reading at `loop`."""
