"""Studies of real participants: the options for reading their files, and who among them is analysed."""

from typing import Annotated, Any, ClassVar, Self

import pandas as pd
from pydantic import BeforeValidator, Field, PrivateAttr, ValidationInfo, model_validator

from igtsim.errors import InputError
from igtsim.reading import read_trials, split_participants
from igtsim.seeds import digest
from igtsim.settings import folder_of, path_in
from igtsim.studies.common.schedules import find_schedule
from igtsim.studies.common.study import FittingStudy, Study
from igtsim.task import MAX_PARTICIPANTS, Trials


def _paths(given: object, info: ValidationInfo) -> object:
    if isinstance(given, pd.DataFrame):
        return given
    names = given if isinstance(given, list | tuple) else [given]
    if not all(name and (isinstance(name, str) or hasattr(name, "__fspath__")) for name in names):
        raise InputError("Give the path of a file or folder, a list of paths, or a pandas DataFrame.")
    return [path_in(folder_of(info), name) for name in names]


def _schedule(given: object, info: ValidationInfo) -> object:
    return None if given is None else find_schedule(given, folder_of(info))


def _people(given: object, info: ValidationInfo) -> dict[str, Trials] | None:
    return None if given is None else split_participants(read_trials(_paths(given, info)).table)


class SampleStudy(FittingStudy):
    """A study that fits a real sample. `schedule` is for the agents who replay the fits."""

    data: Annotated[Any, BeforeValidator(_paths)]
    columns: dict[str, str] | None = None
    group_by: str | None = None
    payoff_scale: float | None = None
    schedule: Annotated[Any, BeforeValidator(_schedule)] = None
    participants: int | None = Field(None, ge=1, le=MAX_PARTICIPANTS)

    # A case is told apart by its participants' IDs and trials, and by none of these.
    resizable: ClassVar[tuple[str, ...]] = ("data", "columns", "group_by", "payoff_scale", "participants", "schedule")
    gated = False

    _everyone: list[str] = PrivateAttr()  # in the order of the files
    _drawn: list[str] = PrivateAttr()  # everyone, in the order of the random draw
    _people: dict[str, Trials] = PrivateAttr()  # those who are analysed
    _groups: dict[str, str] = PrivateAttr()
    _notes: list[str] = PrivateAttr()

    @model_validator(mode="after")
    def _read(self) -> Self:
        reading = read_trials(self.data, columns=self.columns, group_by=self.group_by, payoff_scale=self.payoff_scale)
        everyone, table = split_participants(reading.table), reading.table
        self._everyone, self._drawn = list(everyone), sorted(everyone, key=lambda name: digest(self.seed, name))
        chosen = set(self._drawn[: self.participants])
        self._people = {name: trials for name, trials in everyone.items() if name in chosen}
        firsts = table[table["trial"] == 1]
        self._groups = dict(zip(firsts["participant"], firsts["group"], strict=True)) if "group" in table else {}
        self._notes = list(reading.notes)
        if len(chosen) < len(everyone):
            self._notes.append(f"Analysed {len(chosen):,} of the {len(everyone):,} participants, drawn at random.")
        return self

    @property
    def notes(self) -> list[str]:
        """How the files were understood."""
        return self._notes

    def __getstate__(self) -> dict[Any, Any]:
        """Workers get the settings without the sample: each case brings its own trials."""
        state = super().__getstate__()
        return state | {"__dict__": state["__dict__"] | {"data": None, "schedule": None}, "__pydantic_private__": {}}


class OptionalData(Study):
    """`data` must be among a subclass's `resizable`: a case brings its own trials, and their digest."""

    data: Annotated[Any, BeforeValidator(_people)] = None  # each participant's trials, once checked

    def __getstate__(self) -> dict[Any, Any]:
        """Workers get the settings without the sample."""
        state = super().__getstate__()
        return state | {"__dict__": state["__dict__"] | {"data": None}}
