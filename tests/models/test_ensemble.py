"""Many parameter vectors side by side, against the interpreter, which takes one at a time."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import igtsim
from igtsim.compiler import ensemble
from igtsim.errors import InputError
from igtsim.models import behaviour
from igtsim.task import SCHEDULES

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize("count", [1, 10, 150])
@pytest.mark.parametrize("deck_size", [None, 20])
@pytest.mark.parametrize("name", ["ev", "vpp", "orl", "vse", "wsls", EXAMPLES / "lapse.py"])
def test_the_means_and_sds_are_those_of_each_vector_alone(name, deck_size, count):
    model, rng, schedule = igtsim.get_model(name), np.random.default_rng(0), SCHEDULES["traditional"]
    cards = replace(schedule, version=replace(schedule.version, deck_size=deck_size)).deal(1, 70, rng)
    game, vectors = behaviour.play(model, model.draw_prior(1, rng), cards, rng).trials(0), model.draw_prior(count, rng)
    each, found = behaviour.predict(model, vectors, game), ensemble.chances(model.program, vectors, game)
    assert found.means == pytest.approx(each.mean(axis=0), abs=1e-9)
    assert found.sds == pytest.approx(each.std(axis=0), abs=1e-7)


@pytest.mark.parametrize(("probabilities", "message"), [(False, "NaN"), (True, "must give probabilities")])
def test_a_rule_that_fails_outside_the_range_is_named(probabilities, message):
    def choose(p, s, t):
        return [np.abs(p.x), 1 - p.x, 0, 0] if probabilities else [np.log(p.x + 0.1), 0, 0, 0]

    parameters, rng = [igtsim.Parameter("x", 0, 1)], np.random.default_rng(0)
    model = igtsim.Model("mine", parameters, lambda p: {}, lambda *_: None, choose, probabilities=probabilities)
    game = behaviour.play(model, np.array([[0.5]]), SCHEDULES["traditional"].deal(1, 5, rng), rng).trials(0)
    with pytest.raises(InputError, match=message):
        behaviour.mean_prediction(model, np.array([[0.5, -0.5]]), game)
