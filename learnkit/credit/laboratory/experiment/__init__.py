"""The laboratory: score credit-assignment methods against the known truth."""
