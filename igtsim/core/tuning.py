"""The tuning numbers of the sampler and the importance density. A size counts once for each of `scale` dimensions."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    # The search, which tempers from the prior to the posterior.
    least_scale: int = 3  # fewer dimensions save nothing worth the risk of a missed mode
    batch: int = 250  # a size: enough to refit on, since the earlier batches count too
    first_batches: int = 3  # from the prior, where most draws miss
    ess_floor: float = 0.3  # of a batch, at each stage: a much lower floor loses minor modes
    most_stages: int = 80  # far beyond any real posterior's need, so that a broken likelihood still ends
    explore: float = 0.1  # of each batch comes from a wide prior, to find what the mixture has not
    wide: float = 1.5  # a prior this much wider reaches modes near the cube's faces
    search_components: int = 2  # a size: few, while the target still moves
    search_steps: int = 2  # of expectation-maximisation: each refit starts from the last

    # The posterior draws.
    particles: int = 1000  # gives a mean to about 3% of its posterior's standard deviation
    fresh_batch: int = 700  # a size: particles are resampled from it, so it must be worth as many
    prior_share: float = 0.05  # of that batch, which bounds its weights
    fresh_moves: int = 2  # replace most of the copies that resampling made
    jump: float = 1.7  # over √dimension: the best step of differential evolution, 2.38 / √2 (ter Braak, 2006)
    shortest_jump: float = 0.1  # of that step, for ridges much thinner than the posterior
    move_rounding: float = 0.001  # an error in the log-likelihood that no number of particles would show

    # The mixture.
    dof: int = 6  # tails heavier than the posterior's, which in probit space are at most normal
    fit_points: int = 500  # a size: 200 for each component
    components: float = 2.5  # a size: curved ridges and funnels take several each
    fit_steps: int = 3  # the last fits are the ones that are used, so they get a step more
    points_per_component: int = 5  # effective draws for each dimension, so that none is fitted to noise
    births: int = 3  # new components in one refit: the next batch shows whether more are needed
    least_share: float = 1e-4  # a component with less is hardly drawn from, yet costs as much as any
    evenness: float = 0.75  # a proposal's shares get this power, as a starved mode makes large weights
    widening: float = 1.1  # of a proposal's scales: too thin a tail costs far more than too thick a one
    narrowed_below: float = 0.8  # of the prior's variance: only such an axis has tails that the data shaped
    lift_damping: float = 12.0  # a tail draw's extra weight is its distance⁴ over this, so the bulk gains little
    most_lift: float = 30.0  # so that no far draw decides a fit alone
    small_dimension: int = 4  # up to here, the refit after the pilot is enough
    foreign_draws: int = 2000  # of another sampler's start a mixture: they only place its components
    foreign_batch: int = 1000  # a size: it stands in for the history that such a sampler lacks
    most_refit_points: int = 20_000  # bounds the cost of learning from a long attempt

    # Importance sampling.
    pilot: int = 500  # a size: enough to improve the density and to set N
    least_draws: int = 4000  # with fewer, the weights' tail is too short to diagnose
    most_draws: int = 2_000_000  # bounds the time that one fit spends on a target error
    attempts: int = 4  # each refits the density, which seldom improves after that many
    growth: int = 4  # each attempt believes a pilot's variance this many times further
    near_enough: float = 1.5  # of the target error: another attempt would cost more than it gains
    rounding: float = 0.05  # the most that rounding may add, as a share of the target error


TUNING = Tuning()
