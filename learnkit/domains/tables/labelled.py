from learnkit.domains._tables.labelled import labelled  # noqa: F401
