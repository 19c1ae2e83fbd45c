"""What happens when a problem looks changed since its journal was written."""

from pathlib import Path

import attrs

from learnkit.errors import LearnkitError

_TRUSTED = "The journal was trusted"


@attrs.frozen
class Doubts:
    """Refuses the problem, or makes a remark for the result if the user has said that the journal is to be trusted."""

    path: Path
    trusted: bool
    remarks: list[str]

    def doubt(self, how: str) -> None:
        if not self.trusted:
            raise self.refusal(how, " If you know that they do, set trust_journal=True (--trust-journal).")
        if not any(remark.startswith(_TRUSTED) for remark in self.remarks):
            self.remarks.append(f"{_TRUSTED}, although {how}.")

    def refusal(self, how: str, override: str = "") -> LearnkitError:
        return LearnkitError(
            f"The problem has changed since the journal {self.path} was written: {how}. "
            f"Its results would not hold, so undo the change or start a new journal.{override}"
        )
