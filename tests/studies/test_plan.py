import re
from pathlib import Path

import pytest

import igtsim
from igtsim.studies.plan import read_plan

ROOT = Path(__file__).parents[2]
RECOVERY = 'kind = "parameter_recovery"\nmodels = ["pvl_delta"]\nparticipants = 4\n'


def run(tmp_path, text, **options):
    (tmp_path / "study.toml").write_text(text, encoding="utf-8")
    return igtsim.run(tmp_path / "study.toml", jobs=1, **options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RECOVERY + "trails = 5", "Did you mean 'trials'"),
        (RECOVERY + "Trials = 5", "Did you mean 'trials'"),
        (RECOVERY + "w_is = 0.5", "belongs under [method]"),
        (RECOVERY + "[method]\ntarget_es = 0.1", "Did you mean 'target_se'"),
        (RECOVERY + "[method]\nw_is = 2", "method.w_is"),
        (RECOVERY + "[method]\nis_draws = 100\ntarget_se = 0.1", "not both"),
        (RECOVERY + "[metod]\nw_is = 0.2", "Did you mean 'method'"),
        (RECOVERY + "[swep]\ntrials = [1, 2]", "Did you mean 'sweep'"),
        (RECOVERY + "[sweep]\ntrails = [1, 2]", "Did you mean 'trials'"),
        (RECOVERY + "[sweep]\ntrials = 5", "list of values"),
        (RECOVERY + "[sweep]\ntrials = [5, 5]", "twice"),
        (RECOVERY + "[sweep]\ntrials = [5, 0]", "greater than or equal to 1"),
        (RECOVERY + "trials = 1000000000", "less than or equal to"),
        (RECOVERY + "trials = true", "trials"),
        (RECOVERY + "[truth]\nw = 9", "within [0, 5]"),
        (RECOVERY + "[truth]\nw = [3, 1]", "Cannot use"),
        (RECOVERY + "[truth]\nW = 1", "Did you mean 'w'"),
        (RECOVERY + "[priors]\na = [0, 2]", "within [0, 1]"),
        (RECOVERY + '[priors]\na = "bta(1, 2)"', "Did you mean 'beta'"),
        (RECOVERY + '[priors]\na = "beta(-1, 2)"', "Check its arguments"),
        (RECOVERY + "[priors]\na = \"beta(__import__('os'))\"", "Cannot read"),
        (RECOVERY + 'schedule = "shufled"', "Did you mean 'shuffled'"),
        (RECOVERY + 'truth_from = "nowhere"', "no draws.csv"),
        ('kind = "parameter_recovry"', "Did you mean 'parameter_recovery'"),
        ("trials = 5", "needs a kind"),
        ("kind = parameter_recovery", "line 1"),
    ],
)
def test_mistakes_are_refused_before_any_work(tmp_path, text, message):
    with pytest.raises(igtsim.InputError, match=f"study.toml.*{re.escape(message)}"):
        run(tmp_path, text, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_swept_methods_see_the_same_people(tmp_path):
    fits = run(tmp_path, "\ufeff" + RECOVERY + '[sweep]\ndensity = ["mixture", "beta"]\ntruth.w = [0.5, 2]')["fits"]
    assert len(fits) == 16
    assert (fits.groupby(["truth.w", "participant"])["data"].nunique() == 1).all()
    assert (fits.groupby(["truth.w", "participant"])["log_evidence"].nunique() == 2).all()


def test_a_true_value_may_lie_outside_a_narrowed_prior(tmp_path):
    results = run(tmp_path, RECOVERY + "[priors]\nw = [0, 1]\n[truth]\nw = 4")
    assert not results["gates"]["gate"].str.contains("coverage").any()


@pytest.mark.parametrize("path", [*ROOT.glob("studies/*.toml"), *ROOT.glob("recovery/*.toml")], ids=lambda p: p.stem)
def test_the_published_study_files_are_valid(path, request):
    if "IGTSIM_DATA" in path.read_text():
        request.getfixturevalue("data_folder")
    assert all(list(variant.study.units()) for variant in read_plan(path).variants)
