"""The comparisons of one diff, and how they share its allowance for false alarms."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import pandas as pd

Family = Literal["certain", "gate", "pooled", "measure", "single"]

# In the order of the output. Each family divides its share among its comparisons, and the shares sum to under 1%.
# A gate counts twice, as it can fail in either run.
FALSE_ALARMS: dict[Family, float] = {"certain": 0.0, "gate": 0.0015, "pooled": 0.002, "measure": 0.003, "single": 0.002}
_COLUMNS = ["study", "what", "old", "new", "detail"]


class Suspect(NamedTuple):
    family: Family
    p: float
    study: str
    what: str
    old: float
    new: float
    detail: str


@dataclass
class Ledger:
    study: str = ""  # the one being compared
    counts: Counter[Family] = field(default_factory=Counter)
    suspects: list[Suspect] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def test(self, family: Family, p: float, what: str, old: float, new: float, detail: str) -> None:
        self.counts[family] += 1
        if p <= FALSE_ALARMS[family]:
            detail = detail if math.isnan(old + new) else f"From {old:.6g} to {new:.6g}. {detail}"
            self.suspects.append(Suspect(family, p, self.study, what, float(old), float(new), detail))

    def changed(self, what: str, detail: str, old: float = math.nan, new: float = math.nan) -> None:
        """A change that chance cannot make."""
        self.test("certain", 0.0, what, old, new, detail)

    def note(self, text: str) -> None:
        self.notes.append(f"{self.study}: {text}" if self.study else text)

    def table(self) -> pd.DataFrame:
        moved = [s for s in self.suspects if s.p <= FALSE_ALARMS[s.family] / self.counts[s.family]]
        moved.sort(key=lambda suspect: (list(FALSE_ALARMS).index(suspect.family), suspect.p))
        table = pd.DataFrame(moved, columns=list(Suspect._fields))[_COLUMNS]
        table.attrs = {"compared": self.counts.total(), "notes": self.notes}
        return table
