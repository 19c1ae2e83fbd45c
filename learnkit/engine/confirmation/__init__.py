"""The gate's step: finalists meet the incumbent on cases that the search never saw."""
