"""What users stored with a release must open, whole, in every later one. Never edit the folders beside this file."""

from pathlib import Path

import pytest

import igtsim
from igtsim.runs import results

HERE = Path(__file__).parent


@pytest.mark.parametrize("version", range(1, results.FORMAT + 1))
def test_study_files_still_run_and_agree_with_their_stored_results(version):
    folder = HERE / str(version)
    stored, fresh = results.load(folder / "stored"), igtsim.run(sorted(folder.glob("*.toml")), jobs=1)
    assert len(stored) == len(list((folder / "stored").rglob("*.csv")))
    for name, table in stored.items():
        assert set(table.columns) <= set(fresh[name].columns), name
    assert igtsim.diff(folder / "stored", fresh).empty


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "run.json").write_text(f'{{"format": {results.FORMAT + 1}}}')
    with pytest.raises(igtsim.InputError, match="later version"):
        igtsim.diff(tmp_path, tmp_path)
