"""What a run gives, and its folder."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from igtsim.errors import InputError
from igtsim.studies.common.result import StudyResult
from igtsim.tables import read_table, write_table

FORMAT = 1  # of the result folder


class Results(Mapping[str, pd.DataFrame]):
    """A run's tables by file name: `results["evidence"]`, or `results["study/table"]` for several studies.

    `passed` says whether every gate passed and every case finished.
    """

    def __init__(self, studies: list[StudyResult], gates: pd.DataFrame, failures: pd.DataFrame, about: dict[str, Any]):
        self._studies, self._about = studies, about
        self._tables = {"gates": gates, "failures": failures}
        for study in studies:
            prefix = f"{study.name}/" if len(studies) > 1 else ""
            self._tables |= {prefix + name: table for name, table in study.tables.items()}

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self._tables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def __repr__(self) -> str:
        return f"Results({', '.join(self)})"

    @property
    def passed(self) -> bool:
        return bool((self["gates"]["status"] == "pass").all()) and self["failures"].empty


def studies_of(results: Results) -> list[StudyResult]:
    return results._studies


def about(results: Results) -> dict[str, Any]:
    """The seed, versions, planted fault and CPU time of the run."""
    return results._about


def save(results: Results, folder: Path, overwrite: bool = False) -> None:
    """Replaces an earlier run's files, but none of the user's own unless asked to."""
    earlier = _tables_in(folder)
    new_files = [f"{name}.csv" for name in results if name not in earlier]
    new_files += [] if earlier else ["report.md", "report.html"]
    if not overwrite and (in_the_way := [folder / name for name in new_files if (folder / name).exists()]):
        raise InputError(
            f"{in_the_way[0]} is not from an earlier run, and would be replaced. Move it or add --overwrite, and give "
            "the same command again: the fits are stored."
        )
    studies = [
        {"name": s.name, "kind": s.kind, "settings": s.settings, "swept": s.swept, "tables": list(s.tables)}
        for s in studies_of(results)
    ]
    for name in earlier - set(results):
        if (path := folder / f"{name}.csv").resolve().is_relative_to(folder.resolve()):
            path.unlink(missing_ok=True)
    # First, so that a run that is killed among its tables still knows them as its own.
    description = {"format": FORMAT, **about(results), "studies": studies}
    unfinished = folder / ".run.json.partial"
    unfinished.write_text(json.dumps(description, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
    unfinished.replace(folder / "run.json")
    for name, table in results.items():
        write_table(table, folder / f"{name}.csv")


def load(folder: Path) -> Results:
    description = _description(folder)
    try:
        entries = description.pop("studies")
        studies = []
        for entry in entries:
            place = folder / entry["name"] if len(entries) > 1 else folder
            kept = [name for name in entry["tables"] if (place / f"{name}.csv").exists()]  # a baseline keeps few
            if absent := [name for name in entry["tables"] if name not in kept]:
                description.setdefault("absent", {})[entry["name"]] = absent
            tables = {name: read_table(place / f"{name}.csv") for name in kept}
            studies.append(StudyResult(entry["name"], entry["kind"], entry["settings"], entry["swept"], tables))
    except (KeyError, TypeError):
        raise InputError(f"{folder / 'run.json'} is not as igtsim wrote it. Run the command again.") from None
    return Results(studies, read_table(folder / "gates.csv"), read_table(folder / "failures.csv"), description)


def _description(folder: Path) -> dict[str, Any]:
    try:
        description = json.loads((folder / "run.json").read_text(encoding="utf-8"))
        version = int(description.pop("format"))
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{folder} has no readable run.json. Name the output folder of a finished run.") from None
    if version > FORMAT:
        raise InputError(f"{folder} was written by a later version of igtsim. Upgrade igtsim to open it.")
    return description


def _tables_in(folder: Path) -> set[str]:
    """Those of the run that is being replaced."""
    try:
        entries = _description(folder)["studies"]
        own = {f"{e['name']}/{name}" if len(entries) > 1 else name for e in entries for name in e["tables"]}
        return own | {"gates", "failures"}
    except (InputError, KeyError, TypeError):
        return set()
