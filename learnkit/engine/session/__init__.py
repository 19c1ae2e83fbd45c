"""One call of `learn` or `confirm`: its settings, its stages, and how it divides the cases and the budget."""
