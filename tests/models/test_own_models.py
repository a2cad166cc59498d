import math

import numpy as np
import pytest
from scipy import stats

import igtsim
from igtsim import InputError, Model, Parameter
from tests.models.python_rules import python_log_likelihood
from tests.plain import restless

PARAMETERS = [Parameter("a", 0, 1), Parameter("b", 0.1, 3)]


def start(p):
    return {"E": np.zeros(4), "count": np.ones(4), "mean": 0.0}


def learn(p, s, k, win, loss):
    s.mean += p.a * (win - loss - s.mean)
    s.E[k] += (p.a if win - loss > s.E[k] else p.a**2) * (win - loss - s.E[k])
    s.count[k] += 1


def choose(p, s, t):
    return p.b * s.E


def run_as_plain_python(choose, table, values):
    return python_log_likelihood(start, learn, choose, table, values)


RULES = {
    "branch on the state": choose,
    "across decks": lambda p, s, t: p.b * (s.E - s.E.mean()) / (1 + abs(s.E).max()),
    "log, sqrt, tanh": lambda p, s, t: np.tanh(s.E) + p.b * np.sqrt(np.log(t + 1) / s.count) + np.log(s.count * p.b),
    "powers of the state": lambda p, s, t: abs(s.E) ** p.a - s.count**-1.5 + s.E**2 / 9 + p.b**-2 * s.E,
    "where, maximum, sign": lambda p, s, t: np.where(s.mean < s.E, p.a, 0) + np.maximum(s.mean, 0) * np.sign(s.E[0]),
    "a list, with deck biases": lambda p, s, t: [p.a, min(p.b, 1), np.exp(-t * p.a), (s.mean >= 0) * 1.5],
    "logic": lambda p, s, t: s.E * ((t > 5) & (p.a != 0.5) | (s.mean < 0)) + np.log1p(p.a) * np.expm1(-s.count),
}


@pytest.mark.filterwarnings("ignore:.*no choice depends on b")
@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_compiled_rules_equal_the_same_rules_in_plain_python(rule):
    model, trials = Model("mine", PARAMETERS, start, learn, rule), restless(60)
    for values in ({"a": 0.3, "b": 1.7}, {"a": 0.0, "b": 0.1}, {"a": 1.0, "b": 3.0}):
        expected = run_as_plain_python(rule, trials, values)
        assert igtsim.log_likelihood(model, trials, values) == pytest.approx(expected, rel=1e-10)


def test_an_edit_is_never_served_from_the_cache():
    trials, values, results = restless(30), {"a": 0.3, "b": 1.0}, []
    for gain in (1.0, 2.0):  # the same source text and name; only a captured number differs
        model = Model("mine", PARAMETERS, start, learn, lambda p, s, t, gain=gain: gain * p.b * s.E)
        results.append(igtsim.log_likelihood(model, trials, values))
    assert results[1] == pytest.approx(run_as_plain_python(choose, trials, {"a": 0.3, "b": 2.0}))
    assert results[0] == pytest.approx(run_as_plain_python(choose, trials, values))


def endless(p, s, t):
    while s.mean > 0:
        s.mean -= 1


def changes_state(p, s, t):
    s.E *= 2
    return s.E


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (lambda p, s, t: math.exp(p.a) * s.E, "numpy's exp"),
        (lambda p, s, t: p.beta * s.E, "beta"),
        (lambda p, s, t: s.mean, "four values"),
        (lambda p, s: s.E, "positional argument"),
        (lambda p, s, t: ["a", "b", "c", "d"], "expected a number"),
        (lambda p, s, t: p.B * s.E, "Did you mean 'b'"),
        (lambda p, s, t: p["b"] * s.E, r"write \.b"),
        (lambda p, s, t: (3 ^ p.b) * s.E, r"Write \*\*"),
        (lambda p, s, t: s.E + s.E[s.mean], "remember the last deck"),
        (lambda p, s, t: p.b * s.E + np.random.default_rng().normal(size=4), "random numbers"),
        (endless, "loop"),
        (changes_state, "must not change"),
    ],
)
def test_a_rule_that_cannot_be_compiled_is_pointed_at(rule, message):
    with pytest.raises(InputError, match=rf"test_own_models.py, line \d+: .*{message}"):
        Model("mine", PARAMETERS, start, learn, rule)


@pytest.mark.parametrize("kept", [lambda s, k: np.eye(4)[k], lambda s, k: s.E * 1], ids=["the deck", "an old state"])
@pytest.mark.parametrize("used_in", ["learn", "choose"])
def test_memory_outside_the_state_is_refused(kept, used_in):
    memory = [np.zeros(4)]

    def remembers(p, s, k, win, loss):
        learn(p, s, k, win, loss)
        if used_in == "learn":
            s.E += memory[0]
        memory[0] = kept(s, k)

    with pytest.raises(InputError, match="outside the state"):
        Model(
            "mine", PARAMETERS, start, remembers, lambda p, s, t: p.b * s.E + (memory[0] if used_in == "choose" else 0)
        )


def test_the_last_deck_can_be_kept_in_the_state():
    def remembers(p, s, k, win, loss):
        s.last = np.eye(4)[k]

    model = Model("stay", PARAMETERS[1:], lambda p: {"last": np.zeros(4)}, remembers, lambda p, s, t: p.b * s.last)
    decks = (trials := restless(40))["deck"].to_numpy()
    expected = -math.log(4) + 2 * (decks[1:] == decks[:-1]).sum() - 39 * math.log(3 + math.exp(2))
    assert igtsim.log_likelihood(model, trials, {"b": 2}) == pytest.approx(expected)


def test_a_parameter_that_reaches_no_choice_gets_a_warning(recwarn):
    Model("mine", PARAMETERS, start, learn, choose)
    assert not recwarn
    with pytest.warns(UserWarning, match="no choice depends on a,"):
        Model("mine", PARAMETERS, start, learn, lambda p, s, t: p.b * s.count)


def test_a_prior_is_described_with_the_range_that_it_covers():
    model = Model("mine", PARAMETERS, start, learn, choose).with_priors({"b": stats.uniform(1, 0.5)})
    assert "b uniform(loc=1, scale=0.5) on [1, 1.5]" in model.priors


def test_nan_is_traced_to_its_line():
    def takes_a_root(p, s, t):
        bonus = np.sqrt(s.mean)
        return p.b * s.E + bonus

    model = Model("mine", PARAMETERS, start, learn, takes_a_root)
    place = f"line {takes_a_root.__code__.co_firstlineno + 1}: model 'mine' gives NaN"
    with pytest.raises(InputError, match=place):
        igtsim.fit(model, restless(50))
    with pytest.raises(InputError, match=place):
        igtsim.simulate(model, 50)


@pytest.mark.parametrize(
    ("source", "message"),
    [("x = (", "line 1"), ("import numpy\n1 / 0", "line 2: ZeroDivisionError"), ("x = 1", "exactly one")],
)
def test_a_broken_model_file_is_named(tmp_path, source, message):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(InputError, match=f"mine.py.*{message}"):
        igtsim.simulate(tmp_path / "mine.py")


@pytest.mark.parametrize("model", ["orl", Model("ev", PARAMETERS, start, learn, choose)])
def test_a_model_without_a_stan_program_says_so(model):
    with pytest.raises(InputError, match="no Stan program"):
        igtsim.compare(restless(10), [model], sampler="stan")
