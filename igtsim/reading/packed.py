"""Files that a library must unpack. Each library is imported only for its own kind of file."""

import bz2
import gzip
import json
import lzma
import re
import struct
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from igtsim.errors import InputError
from igtsim.reading.decks import deck_code
from igtsim.reading.grids import Grid, Row, cell_text, frame_grid
from igtsim.reading.layouts import NAMES, OUTCOMES, fits
from igtsim.reading.limits import MAX_FILE_BYTES, MAX_ROWS, MAX_SHEET_CELLS, check_limit, check_size
from igtsim.reading.records import nested_grids

_R_PACKING: dict[bytes, Callable[[Path], Any]] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
_MATLAB_HEADER, _MATLAB_COMPRESSED = 128, 15


def workbook(path: Path) -> list[Grid]:
    from python_calamine import CalamineWorkbook

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_size(sum(entry.file_size for entry in archive.infolist()), str(path))
            for name in archive.namelist():
                if name.startswith("xl/worksheets/"):
                    with archive.open(name) as sheet:
                        _check_extent(sheet, path)
    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
    filled = {name: sheet for name, sheet in sheets.items() if sheet.height}
    if len(filled) == 1:
        return [Grid(str(path), partial(_sheet_rows, sheet), path) for sheet in filled.values()]
    return [Grid(f"{path}, sheet {name}", partial(_sheet_rows, sheet), path, name) for name, sheet in filled.items()]


def _check_extent(sheet: IO[bytes], path: Path) -> None:
    """A sheet is held as a full rectangle, so one stray cell in a far corner would exhaust the memory."""
    if corner := re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096)):
        width = sum((letter - 64) * 26**k for k, letter in enumerate(reversed(corner[1])))
        remedy = "Delete the unused rows and columns, or save the sheet as CSV."
        check_limit(width * int(corner[2]), MAX_SHEET_CELLS, "cells in a sheet", str(path), remedy)


def _sheet_rows(sheet: Any, skip: int | None) -> Iterator[Row]:
    for line, cells in islice(enumerate(sheet.iter_rows(), 1), skip, None):
        yield line, [cell_text(cell) for cell in cells]


def r_data(path: Path) -> list[Grid]:
    import rdata

    with path.open("rb") as file:
        unpack = _R_PACKING.get(file.read(2))
    if unpack:
        with unpack(path) as stream:
            check_size(stream.seek(MAX_FILE_BYTES + 1), str(path))
    with warnings.catch_warnings(action="ignore"):  # about R classes, such as tibble, that are read as their base
        objects = {"": rdata.read_rds(path)} if path.suffix.lower() == ".rds" else rdata.read_rda(path)
    grids = []
    for name, value in objects.items():
        if getattr(value, "dims", None) and value.ndim == 2:
            value = value.to_pandas().rename_axis(index=None)
        elif name.startswith("index") and isinstance(value, np.ndarray):
            # rdata flattens a matrix of text, as the pool's index is.
            value = pd.DataFrame(value.reshape(2, -1).T, columns=["Subj", "Study"])
        if isinstance(value, pd.DataFrame):
            part = str(name) if len(objects) > 1 else ""
            grids.append(frame_grid(value, f"{path}, object {part}" if part else str(path), path, part))
    return grids


def spss_or_stata(path: Path) -> list[Grid]:
    import pyreadstat

    read = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    about = read(str(path), metadataonly=True)[1]
    most = min(MAX_ROWS, MAX_SHEET_CELLS // max(about.number_columns or 1, 1))
    check_limit(about.number_rows or 0, most, f"rows of {about.number_columns} columns", str(path))
    frame = read(str(path), row_limit=most + 1)[0]
    check_limit(len(frame), most, f"rows of {about.number_columns} columns", str(path))
    for name, labels in about.variable_value_labels.items():
        if _labels_tell_more(name, labels) and frame[name].dropna().isin(list(labels)).all():
            frame[name] = frame[name].map(labels)
    frame.index += 1  # as those programs count their rows
    return [frame_grid(frame, str(path), path)]


def _labels_tell_more(name: str, labels: dict[Any, str]) -> bool:
    """A group is known by its label. So is a deck, if the labels are decks. An amount never is."""
    if fits("|".join(NAMES["deck"]), name):
        return sum(deck_code(label) >= 0 for label in labels.values()) >= 4
    return not any(fits("|".join(NAMES[role]), name) for role in (*OUTCOMES, "participant", "trial", "charged"))


def matlab(path: Path) -> list[Grid]:
    from scipy.io import loadmat, matlab

    remedy = "In MATLAB, save structs with save(name, '-v7'), or a table with writetable."
    version = matlab.matfile_version(str(path))[0]
    if version == 2:
        raise InputError(f"{path}: MATLAB's format 7.3 is not read. {remedy}")
    if version == 1:
        check_size(_unpacked_size(path), str(path))
    with warnings.catch_warnings(action="ignore"):
        content = loadmat(str(path), simplify_cells=True)
    variables = {name: _plain(value) for name, value in content.items() if not name.startswith("__")}
    grids = nested_grids(variables, path)
    if not grids and any(isinstance(value, matlab.MatlabOpaque) for value in content.values()):
        raise InputError(f"{path}: MATLAB's tables and other objects are not read. {remedy}")
    return grids


def _plain(value: Any) -> Any:
    """scipy leaves the structs within a cell matrix as objects."""
    if hasattr(value, "_fieldnames"):
        value = {name: getattr(value, name) for name in value._fieldnames}
    if isinstance(value, dict):
        return {name: _plain(inner) for name, inner in value.items()}
    if isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object and value.ndim):
        return [_plain(inner) for inner in value]
    return None if isinstance(value, np.ndarray) and (value.dtype.names or not value.size) else value


def _unpacked_size(path: Path) -> int:
    """Each variable states its size at its start, also within the compression."""
    total = 0
    with path.open("rb") as file:
        tag = struct.Struct("<II" if file.read(_MATLAB_HEADER).endswith(b"IM") else ">II")
        while len(start := file.read(tag.size)) == tag.size:
            kind, size = tag.unpack(start)
            end = file.tell() + size
            if kind == _MATLAB_COMPRESSED:
                size = tag.unpack(zlib.decompressobj().decompress(file.read(min(size, 4096)), tag.size))[1]
            total += size
            file.seek(end)
    return total


def json_data(utf8: bytes, path: Path) -> list[Grid]:
    """One value, or one after another, as servers store a line for each participant or each trial."""
    text, values, position, decoder = utf8.decode(), [], 0, json.JSONDecoder()
    while start := re.compile(r"\S").search(text, position):
        value, position = decoder.raw_decode(text, start.start())
        values.append(value)
    return nested_grids(values[0] if len(values) == 1 else values, path)
