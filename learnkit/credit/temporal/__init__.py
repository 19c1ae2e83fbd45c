"""Temporal credit: which decisions of an episode earned its rewards."""
