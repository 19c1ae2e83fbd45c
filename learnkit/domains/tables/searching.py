from learnkit.domains._tables.searching import for_rules  # noqa: F401
