"""hBayesDM's ranges (Ahn, Haines and Zhang, 2017). A model counts as one of that package's by its rules."""

from igtsim.models.catalogue import builtin_models, builtin_twin
from igtsim.models.model import Model

_WIDER = {"A": (0, 2), "w": (0, 10)}
_RANGES = {"pvl": _WIDER, "pvl_delta": _WIDER, "vpp": _WIDER, "orl": {}}
_UNBOUNDED = {"vpp": ("eps_pos", "eps_neg"), "orl": ("beta_f", "beta_p")}


def has(model: Model) -> bool:
    return builtin_twin(model) in _RANGES


def _untouched(model: Model, name: str) -> bool:
    """Whether the parameter still has its default prior. One that the user has set stays as it is."""
    return model.parameter(name).prior == builtin_models()[builtin_twin(model)].parameter(name).prior


def with_its_ranges(model: Model) -> Model:
    ranges = _RANGES.get(builtin_twin(model), {})
    return model.with_priors({name: ends for name, ends in ranges.items() if _untouched(model, name)})


def unbounded(model: Model) -> tuple[str, ...]:
    """The parameters that have no range in a hierarchy."""
    return tuple(name for name in _UNBOUNDED.get(builtin_twin(model), ()) if _untouched(model, name))
