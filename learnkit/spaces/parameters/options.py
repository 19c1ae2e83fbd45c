"""How an option of a `Choice` is stored, so that it is found again after the list of options has changed."""

import json
import sys
from collections.abc import Sequence
from typing import Any

from learnkit.digest import digest
from learnkit.spaces.identity import IdentityWriter, without_addresses

_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"


def option_data(option: Any, place: int) -> Any:
    """The option itself if JSON can hold it, and otherwise a mapping that tells it from the others.

    In that mapping, "digest" counts a function by its name, so that it outlives an edit. "code" also counts the
    bytecode and the module, which tell apart functions of one name, such as lambdas.
    """
    try:
        return json.loads(json.dumps(option, allow_nan=False))
    except (TypeError, ValueError):
        return {
            "option": place,
            "name": without_addresses(str(getattr(option, "__name__", option)))[:80],
            "digest": IdentityWriter(bytecode=False).digest(option),
            "code": digest((getattr(option, "__module__", None), IdentityWriter().digest(option))),
            "python": _PYTHON,
        }


def place_of(data: Any, options: Sequence[Any]) -> int | None:
    """Where the option that was stored as `data` is now, among the `option_data` of all the options."""
    if data in options:
        return options.index(data)
    if not isinstance(data, dict) or "option" not in data:
        return None
    places = [place for place, one in enumerate(options) if isinstance(one, dict) and "digest" in one]
    if "digest" not in data:  # Only the place was stored.
        return data["option"] if data["option"] in places else None
    alike = [place for place in places if options[place]["digest"] == data["digest"]]
    same_code = [place for place in alike if options[place]["code"] == data.get("code")]
    if len(same_code) == 1:
        return same_code[0]
    if len(alike) == 1 and data.get("name") != "<lambda>":
        return alike[0]
    # Another version of Python has other bytecode, so the place is all that is left to go by.
    return data["option"] if data.get("python") != _PYTHON and data["option"] in alike else None
