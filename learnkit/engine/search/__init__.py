"""The search step: the `Lab` that a strategy uses, with its scores, its budget and capping."""
