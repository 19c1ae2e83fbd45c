"""Command templates. A template is split into words before values go in, so no value can become syntax."""

import itertools
import re
import shlex
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from learnkit.domains.programs.instances import Instance
from learnkit.errors import LearnkitError
from learnkit.formats.parameters.lines import split
from learnkit.formats.parameters.space import ParameterFile
from learnkit.spaces.parameters.expressions import Expression

_FIELD = re.compile(r"\{\{|\}\}|\{([^{}\s]+)\}")
_SHELL_WORDS = {"|", "||", "&", "&&", ";", "<", ">", ">>", "2>", "2>&1", "&>"}
_BUILT_IN = ("parameters", "instance", "seed", "cutoff", "instance_id", "configuration_id")


@attrs.frozen(kw_only=True)
class Command:
    """A checked template, which gives the words to run for a configuration and an instance.

    Attributes:
        words: the template's, with fields such as `{instance}`.
        switches: for `{parameters}`, what goes before the value of each parameter that the template does not name.
        splits_values: whether a value with spaces becomes several words, as in irace.
        cutoff: the value of `{cutoff}`.
    """

    words: tuple[str, ...]
    switches: Mapping[str, str]
    splits_values: bool
    cutoff: float | None

    @classmethod
    def parse(cls, template: str | Sequence[str], space: ParameterFile, cutoff: float | None) -> "Command":
        """Return the command for a template, which must pass every parameter and use no shell syntax."""
        words = tuple(split(template) if isinstance(template, str) else template)
        if not words:
            raise LearnkitError("The command is empty.")
        syntax = [word for word in words if word in _SHELL_WORDS or word.startswith(">/")]
        if syntax and isinstance(template, str):
            raise LearnkitError(
                f"The command has {syntax[0]}, but it runs without a shell. Put pipes and redirections in a script; "
                "to feed the instance to standard input, set stdin = true."
            )
        named = _fields(words)
        _check_fields(words, space, cutoff)
        switches = {name: switch for name, switch in space.switches.items() if name not in named - set(_BUILT_IN)}
        deciding = {name for condition in space.conditions.values() for name in Expression(condition).names}
        unused = [name for name in switches if name not in deciding]
        if unused and "parameters" not in named:
            raise LearnkitError(f"The command never passes {unused[0]}. Add {{{unused[0]}}} or {{parameters}} to it.")
        return cls(words=words, switches=switches, splits_values=space.splits_values, cutoff=cutoff)

    @property
    def takes_instance(self) -> bool:
        return bool(_fields(self.words) & {"instance", "instance_id"})

    @property
    def takes_seed(self) -> bool:
        return "seed" in _fields(self.words)

    def fill(self, values: Mapping[str, Any], instance: Instance, seed: int) -> list[str]:
        """Return the words to run, for a configuration's `values` on one instance."""
        return self._filled(values, instance.words, instance_id=instance.number, seed=seed or 1)

    def show(self, values: Mapping[str, Any]) -> str:
        """The command for a person to copy, with capitals where each run differs."""
        return shlex.join(self._filled(values, ["INSTANCE"], instance_id="INSTANCE_ID", seed="SEED"))

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by. The switches are left to the space, which may grow."""
        return {"kind": "command", "words": self.words, "splits_values": self.splits_values, "cutoff": self.cutoff}

    def _filled(self, values: Mapping[str, Any], instance: Sequence[str], **run: Any) -> list[str]:
        texts = {name: _text(value) for name, value in values.items()}
        identity = zlib.crc32(repr(sorted(texts.items())).encode()) >> 1 or 1
        lists = {"{parameters}": self._arguments(texts), "{instance}": list(instance)}
        texts |= {name: str(value) for name, value in run.items()}
        texts |= {"instance": " ".join(instance), "cutoff": _text(self.cutoff), "configuration_id": str(identity)}
        filled = []
        for word, following in zip(self.words, [*self.words[1:], ""], strict=True):
            if _is_switch_of(word, following) and following[1:-1] not in texts and following not in lists:
                continue  # The parameter is inactive, so its switch is left out with its value.
            if word in lists:
                filled += lists[word]
            elif all(name in texts for name in _fields([word])):  # A word with an inactive parameter is left out.
                text = _FIELD.sub(lambda match: texts[match[1]] if match[1] else match[0][0], word)
                filled += [text] if text or not word else []
        return filled

    def _arguments(self, texts: Mapping[str, str]) -> list[str]:
        words = []
        for name, switch in self.switches.items():
            if name in texts:
                value = texts[name]
                words += split(switch + (value if self.splits_values or not value else shlex.quote(value)))
        return words


def _fields(words: Sequence[str]) -> set[str]:
    return {name for word in words for name in _FIELD.findall(word) if name}


def _is_switch_of(word: str, following: str) -> bool:
    """Whether two words are such as `--heat {heat}`."""
    return word.startswith("-") and following.replace("-", "_") == "{" + word.lstrip("-").replace("-", "_") + "}"


def _check_fields(words: Sequence[str], space: ParameterFile, cutoff: float | None) -> None:
    named = _fields(words)
    if unknown := sorted(named - {*space.dimensions, *_BUILT_IN}):
        raise LearnkitError(
            f"The command has {{{unknown[0]}}}, which is neither a parameter nor one of {', '.join(_BUILT_IN)}. "
            "For a brace itself, double it."
        )
    if any("parameters" in _fields([word]) and word != "{parameters}" for word in words):
        raise LearnkitError("{parameters} becomes several words, so it must stand alone in the command.")
    conditional = {"{" + name + "}" for name in space.conditions}
    for word, following in itertools.pairwise(words):
        is_switch = re.fullmatch(r"--?\w[\w-]*", word)
        if is_switch and following in conditional and not _is_switch_of(word, following):
            raise LearnkitError(
                f"The command has {word} {following}. When that parameter is inactive, {word} would stay without a "
                f'value. Give the parameter switch = "{word} " and use {{parameters}}, or move the two words apart.'
            )
    if "cutoff" in named and cutoff is None:
        raise LearnkitError("The command has {cutoff}, but the scenario sets none.")


def _text(value: Any) -> str:
    """Numbers have 15 significant digits and never an exponent, as from irace."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return np.format_float_positional(value, precision=15, fractional=False, trim="-")
    return str(value)
