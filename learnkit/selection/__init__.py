"""Choosing a hypothesis by the features of a case: the rules, how they are found, and how they are proven."""
