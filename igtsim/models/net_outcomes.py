"""Which models can be fitted where only each card's net outcome is known."""

from collections.abc import Sequence

import numpy as np

from igtsim.errors import InputError
from igtsim.models import behaviour
from igtsim.models.model import Model
from igtsim.seeds import generator
from igtsim.task import DECKS, Trials

_AMOUNTS = 25.0 * np.array([0, 0, 1, 2, 3, 4, 6, 10, 14, 50, 100, 400])  # exact in binary once divided by 100
_GAMES, _TRIALS, _DRAWS = 20, 40, 32


def needs_win_and_loss(model: Model) -> bool:
    """Whether any of its choices would change if a card's win and loss were replaced by their difference."""
    nodes = model.program.nodes
    amounts = {number for number, node in enumerate(nodes) if node.kind in ("win", "loss")}
    users = [node for node in nodes if amounts & set(node.arguments)]
    stored = amounts & {number for rule in model.program.learn for number in rule}
    if not stored and all(node.kind == "sub" and set(node.arguments) <= amounts for node in users):
        return False
    # Rules can reach the difference in other ways, such as a·win − a·loss, so they are tried on both forms.
    rng = generator(0, "net outcomes")
    for _ in range(_GAMES):
        decks, (wins, losses) = rng.integers(len(DECKS), size=_TRIALS), rng.choice(_AMOUNTS, (2, _TRIALS))
        both, draws = np.minimum(wins, losses), np.ascontiguousarray(model.draw_prior(_DRAWS, rng))
        apart, net = (behaviour.predict(model, draws, Trials(decks, wins - x, losses - x)) for x in (0.0, both))
        if not np.allclose(apart, net, rtol=1e-6, atol=1e-9, equal_nan=True):
            return True
    return False


def for_net_outcomes(models: Sequence[Model], asked: bool) -> tuple[list[Model], list[str]]:
    """The models that net outcomes allow, and a note on the others. If the user `asked` for one, it is refused."""
    kept = [model for model in models if not needs_win_and_loss(model)]
    if not (others := [model.name for model in models if model not in kept]):
        return kept, []
    why = f"{' and '.join(others)} need{'s' * (len(others) == 1)} wins and losses apart"
    if asked or not kept:
        instead = f"Choose --models {','.join(model.name for model in kept)}" if kept else "Choose another, such as pvl"
        raise InputError(f"{why}, but the data have net outcomes only. {instead}, or export both amounts.")
    return kept, [f"Left out of the default models: {why}, and the data have net outcomes only."]
