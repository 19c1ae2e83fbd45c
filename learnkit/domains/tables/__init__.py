"""Labelled tables: readable rules that predict one column from the others."""
