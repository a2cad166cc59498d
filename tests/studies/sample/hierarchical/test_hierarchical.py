"""Hierarchical fits of simulated people, through the public interface. Few free parameters keep them quick."""

import math
from functools import partial
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logsumexp, ndtr

import igtsim
from igtsim.core.population.steps import Resources

SMALL = {"A": 0.5, "a": 0.3}  # leaves w and c of pvl_delta


def sample(participants, trials=60, seed=1, **population):
    people = {"mu": {"w": -0.5, "c": -0.6}, "sigma": {"w": 0.5, "c": 0.25}} | population
    return igtsim.simulate("pvl_delta", participants, trials, parameters=SMALL, population=people, seed=seed)


def fitted(trials, models="pvl_delta", **settings):
    return igtsim.hierarchical(trials, models, **({"priors": SMALL, "jobs": 1, "effort": 0.4} | settings))


def one(table, **cells):
    (row,) = table.loc[(table[list(cells)] == pd.Series(cells)).all(axis=1)].itertuples()
    return row


def test_three_people_against_brute_force():
    """Each person's integral is a sum over a grid of z, and the populations come from the prior."""
    trials, _ = sample(3, 30)
    results, rng, grid = (
        fitted(trials, target_se=0.03, correlations="none", population_priors={"sigma": "0:1.5"}),
        np.random.default_rng(1),
        np.linspace(-7, 7, 281),
    )
    values = SMALL | {"w": 5 * ndtr(grid)[:, None], "c": 5 * ndtr(grid)}
    mu, sigma = rng.standard_normal((2, 40_000, 1)), rng.uniform(0, 1.5, (2, 40_000, 1))
    masses = np.diff(ndtr((np.append(grid - 0.025, 7.025) - mu) / sigma))
    people = []
    for _, own in trials.groupby("participant"):
        logs = igtsim.log_likelihood("pvl_delta", own, values)
        people.append(logs.max() + np.log(((masses[0] @ np.exp(logs - logs.max())) * masses[1]).sum(axis=1) + 1e-300))
    total = np.sum(people, axis=0)
    weights = np.exp(total - logsumexp(total))
    error, found = np.linalg.norm(weights), one(results["population_evidence"], model="pvl_delta")
    assert found.reliable and found.se <= 0.03 and error < 0.03
    assert found.log_evidence == pytest.approx(
        logsumexp(total) - math.log(len(total)), abs=4 * math.hypot(found.se, error)
    )
    for k, name in enumerate("wc"):
        for quantity, draws in (("mu", mu[k, :, 0]), ("sigma", sigma[k, :, 0])):
            row = one(results["population"], parameter=name, quantity=quantity)
            assert row.mean == pytest.approx(weights @ draws, abs=4 * math.hypot(row.mcse, error * row.sd))
    left_out = sum(logsumexp(total) - logsumexp(total - own) for own in people)
    score = one(results["predictive"], criterion="new participant")
    assert score.value == pytest.approx(-2 * left_out, abs=4 * math.hypot(score.mcse, 2 * 3 * error))


@pytest.fixture(scope="module")
def two_groups():
    trials, truth = sample(30, 100, groups="control,patient", effects={"patient.w": 2.0})
    return trials, truth


@pytest.fixture(scope="module")
def folder(two_groups, tmp_path_factory):
    out = tmp_path_factory.mktemp("hierarchical")
    return out, fitted(two_groups[0], "pvl_delta,pvl_decay", out=out)


def test_an_effects_savage_dickey_factor_is_the_ratio_of_two_evidences():
    trials, _ = sample(16, groups="a,b", effects={"b.w": 1.0})
    # With one parameter, `correlations` only turns off the refit for unequal spreads, whose factor is another model's.
    settings = {"priors": SMALL | {"c": 1.4}, "target_se": 0.03, "correlations": "none"}
    with_it, without = (fitted(trials, effects=effects, **settings) for effects in ("group", "none"))
    first, second = (one(results["population_evidence"], model="pvl_delta") for results in (with_it, without))
    effect = one(with_it["effects"], parameter="w")
    error = math.hypot(effect.se, first.se, second.se)
    assert error < 0.08 and without["effects"].empty
    assert effect.log_bf == pytest.approx(first.log_evidence - second.log_evidence, abs=4 * error)


def test_the_true_model_and_the_true_effect_are_found(two_groups, folder):
    out, results = folder
    assert one(results["population_evidence"], model="pvl_delta").probability > 0.99
    assert one(results["population_bayes_factors"], model="pvl_delta", against="pvl").log_bf > 5
    effect = one(
        results["effects"], model="pvl_delta", parameter="w", effect="group", level="patient", against="control"
    )
    assert abs(effect.mean - 2) < 3 * effect.sd and effect.log_bf > math.log(3)
    assert effect.log_bf_above == pytest.approx(effect.log_bf + math.log(2), abs=0.02)
    for row in (
        results["population"].query("model == 'pvl_delta' and quantity == 'median' and parameter == 'w'").itertuples()
    ):
        assert abs(row.mean - 5 * ndtr(-0.5 + 0.5 * {"control": -1, "patient": 1}[row.group])) < 3.5 * row.sd
    people = results["parameters"].merge(two_groups[1], on=["participant", "model", "parameter"])
    assert (
        len(people) == 60 and ((people["lower"] < people["value"]) & (people["value"] < people["upper"])).mean() > 0.85
    )
    opening = (out / "report.md").read_text(encoding="utf-8")[:900].replace("\\", "")
    assert "PVL-Delta is the best single model" in opening and "is higher in patient than in control" in opening
    assert "loss aversion w" in opening and "add --sensitivity to the same command" in opening
    drawn = pd.read_csv(out / "figures/parameters.csv").query("mark == 'bar' and parameter == 'w'")
    medians = results["population"].query("model == 'pvl_delta' and parameter == 'w' and quantity == 'median'")
    assert list(drawn["mean"]) == pytest.approx(list(medians["mean"]))


def test_the_report_says_when_people_differ_more_than_the_prior_allows(two_groups, folder, tmp_path):
    """The true spreads are 0.5 for w and 0.25 for c."""
    fitted(two_groups[0], population_priors={"sigma": (0, 0.35)}, out=tmp_path)
    tight, roomy = ((out / "report.md").read_text(encoding="utf-8") for out in (tmp_path, folder[0]))
    assert "may differ more in PVL-Delta's loss aversion w" in tight and "--sensitivity" in tight
    assert "may differ more" not in roomy
    assert "best | probability |" in roomy and "best | probability |" not in tight  # a lone model's would be 100%
    assert "| model | parameter | control | patient |" in tight and "| model | parameter | mu | sigma |" in tight


def test_the_draws_open_in_arviz(folder):
    import arviz_stats

    out, results = folder
    draws = pd.read_csv(out / "population_draws.csv").query("model == 'pvl_delta'").drop(columns="model")
    summary = arviz_stats.summary(draws.set_index(["chain", "draw", "parameter"]).to_xarray(), round_to="none")
    for label, row in (
        ("sigma[w]", one(results["population"], model="pvl_delta", parameter="w", quantity="sigma")),
        ("effect of group: patient against control[c]", one(results["effects"], model="pvl_delta", parameter="c")),
    ):
        assert summary.loc[label, "mean"] == pytest.approx(row.mean, abs=3 * row.mcse)


def test_a_second_run_reuses_the_fits_and_another_seed_differs_by_noise_alone(two_groups, folder):
    out, results = folder
    seen = []
    again = fitted(two_groups[0], "pvl_delta,pvl", out=out, progress=lambda *counts: seen.append(counts))
    assert seen[0] == (2, 2) and again["effects"].equals(results["effects"])
    assert igtsim.diff(out, fitted(two_groups[0], "pvl_delta,pvl", seed=2)).empty
    with pytest.raises(igtsim.InputError, match="overwrite"):
        fitted(two_groups[0], "pvl_delta,pvl", out=out, effects="none")


def test_a_run_that_is_stopped_within_a_fit_resumes_there(two_groups, folder, tmp_path, monkeypatch):
    monkeypatch.setattr("igtsim.runs.stages.Resources", partial(Resources, worth_keeping=0))
    with monkeypatch.context() as stopping, pytest.raises(KeyboardInterrupt):
        stopping.setattr("igtsim.core.population.evidence.weigh", Mock(side_effect=KeyboardInterrupt))
        fitted(two_groups[0], out=tmp_path)
    monkeypatch.setattr("igtsim.core.population.row_sites.RowFit.refit", Mock(side_effect=AssertionError))
    resumed = fitted(two_groups[0], out=tmp_path)
    assert resumed["effects"].equals(folder[1]["effects"].query("model == 'pvl_delta'"))
    assert not list(tmp_path.glob(".*"))


def test_the_reference_only_turns_the_contrasts_round_and_workers_change_nothing(two_groups, folder):
    turned, plain = fitted(two_groups[0], "pvl_delta,pvl", reference="Patient", jobs=2), folder[1]
    assert turned["population_evidence"].equals(plain["population_evidence"])
    assert set(turned["effects"]["against"]) == {"patient"}
    assert turned["effects"]["mean"].tolist() == pytest.approx((-plain["effects"]["mean"]).tolist())


def test_sessions_covariates_and_interactions():
    effects = {"session2.c": 1.0, "age.w": -1.5}
    trials, _ = sample(
        40,
        100,
        groups="a,b",
        sessions=2,
        covariates="age",
        reliability={"w": 0.9, "c": 0.1},
        effects=effects,
        correlation={},
    )
    trials = trials[~((trials["participant"] == "7") & (trials["session"] == "1"))]
    results = fitted(trials, effects="group,session,age,group:session", evidence=False)
    for row in results["effects"].itertuples():
        assert (
            abs(row.mean - {("session", "c"): 1.0, ("age", "w"): -1.5}.get((row.effect, row.parameter), 0))
            < 3.5 * row.sd
        )
    assert one(results["effects"], effect="group:session", parameter="w").level == "b, 2"
    high, low = (one(results["population"], quantity="reliability", parameter=name) for name in "wc")
    assert high.lower > 0.5 and high.mean > low.upper and len(results["parameters"]) == 2 * 79
    assert results["population_evidence"]["log_evidence"].isna().all() and high.reliable


def test_a_fit_that_is_cut_short_is_flagged_and_its_advice_mends_it(tmp_path):
    trials, _ = sample(6, 30)
    cut = one(fitted(trials, effort=0.01, target_se=0.005, out=tmp_path)["population_evidence"], model="pvl_delta")
    assert not cut.reliable and "not to be relied on" in (tmp_path / "report.md").read_text(encoding="utf-8")[:900]
    effort = float(cut.warning.rpartition("--effort ")[2])
    assert one(fitted(trials, effort=effort, target_se=0.005)["population_evidence"], model="pvl_delta").reliable


def test_models_with_nothing_free_or_with_impossible_choices(tmp_path):
    trials, _ = sample(4, 30)
    chance = igtsim.Model("chance", [], lambda p: {}, lambda *_: None, lambda p, s, t: np.zeros(4))
    never_a = igtsim.Model(
        "never_a", [igtsim.Parameter("b", 0, 1)], lambda p: {}, lambda *_: None, lambda p, s, t: [-np.inf, p.b, 0, 0]
    )
    table = fitted(trials, [chance, never_a], priors={}, out=tmp_path)["population_evidence"]
    assert table["log_evidence"].tolist() == pytest.approx([120 * math.log(0.25), -math.inf])
    assert table["probability"].tolist() == [1, 0]


def test_information_criteria_of_a_normal_observation():
    """With z ~ N(0, 1) and y = 0 seen with noise 2, leaving y out predicts it as N(0, 5)."""
    from igtsim.studies.sample.hierarchical.prediction import _criteria

    z = np.random.default_rng(1).normal(0, math.sqrt(0.8), (1, 16, 2000))
    found = _criteria(stats.norm.logpdf(z, scale=2))
    assert found["LOOIC"][0] == pytest.approx(stats.norm.logpdf(0, scale=math.sqrt(5)), abs=0.005)
    assert found["WAIC"][0] == pytest.approx(stats.norm.logpdf(0, scale=math.sqrt(4.8)) - 2 * 0.1**2, abs=0.005)
