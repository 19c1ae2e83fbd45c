"""The hypothesis of a `Parameters` space."""

from typing import Any, NoReturn

from learnkit.checks import is_hashable


class Configuration(dict[str, Any]):
    """A read-only, hashable `dict`. Being a real one, it is quick to read and any library takes it."""

    __slots__ = ()

    def __hash__(self) -> int:  # type: ignore[override]
        try:
            return hash(frozenset(self.items()))
        except TypeError:  # an option such as a list
            return hash(frozenset(item for item in self.items() if is_hashable(item[1])))

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return Configuration, (dict(self),)

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("A hypothesis is read-only. Change a copy instead: dict(hypothesis).")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse
