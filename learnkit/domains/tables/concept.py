from learnkit.domains._tables.concept import Concept, learn_concept  # noqa: F401
