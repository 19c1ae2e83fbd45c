"""The space that a parameter file declares."""

from collections.abc import Mapping
from typing import Any

from learnkit.spaces.parameters import Parameters
from learnkit.spaces.parameters.configuration import Configuration
from learnkit.spaces.parameters.constraints import Dimensions


class ParameterFile(Parameters):
    """A space with what its file says besides.

    Attributes:
        switches: the text that goes before each value on a command line.
        defaults: the file's default values, with those of the parameters that are inactive in `default`.
        splits_values: whether a value with spaces becomes several arguments, as irace's do through a shell.
    """

    def __init__(
        self,
        dimensions: Dimensions,
        *,
        switches: Mapping[str, str],
        defaults: Mapping[str, Any] | None = None,
        splits_values: bool = False,
        **tests: Any,
    ) -> None:
        super().__init__(dimensions, **tests)
        self.switches = dict(switches)
        self.defaults = dict(defaults or {})
        self.splits_values = splits_values

    @property
    def default(self) -> Configuration | None:
        """The hypothesis that the file names, if it names one."""
        return self.active(self.defaults) if self.defaults else None

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return super().journal_identity() | {"kind": "parameter file", "switches": self.switches}
