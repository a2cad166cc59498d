"""The tuning numbers of the hierarchical sampler and its evidence. A size counts once for each parameter."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    # A row's sites.
    site_draws: int = 384  # a size: one refit's batch
    pooled_inflation: float = 1.25  # of the prior that they are fitted under, as it stands for many populations
    site_worth: float = 0.1  # of a batch: below this effective share, a refit is followed by another
    site_refits: int = 6  # in a row, at most: enough to temper down to a thousandth of the prior's width
    least_scale: int = 3  # fewer dimensions save nothing worth the risk of a missed mode
    wide: float = 1.5  # a population this much wider is searched for what a person's sites lack
    fit_steps: int = 3  # of expectation-maximisation: each refit starts from the last
    evenness: float = 0.75  # a mixture's shares get this power, as a starved mode makes large weights
    tempered_worth: float = 1 / 16  # of a batch: the least that a mixture is fitted to
    bulk_sites: float = 0.5  # a size, and at least 3: more cost each draw more than they save
    points_per_site: int = 6  # a size, in effective draws: with fewer, a site is fitted to noise
    inflation: float = 1.45  # of a site's variances, as it is a normal in the place of a Student's t
    wide_inflation: float = 2.5  # of one further site around all the others, for the tails
    wide_share: float = 0.15
    flat_share: float = 0.08  # of a site that is the population itself: it bounds every weight
    first_width: float = 1.3  # of the people's spread before any is known: the prior's own, nearly

    # Their regression on the likelihood.
    outskirts: float = 1.4  # they are fitted under populations this many times as spread out as the posterior
    mean_outskirts: float = 2.4  # and in μ, where a ridge is longer than sites that were fitted to its middle can show
    rough_steps: int = 3  # after a refit
    fine_steps: float = 2.5  # a size
    fine_draws: int = 64  # times the cube of the size
    largest_scale: int = 8  # beyond it, the sites and steps grow no more, and the draws only in proportion
    fine_sites: float = 0.45  # times the square of the size: each costs the chains as much again
    site_batch: int = 96  # times the square of the size: the points of an early step
    site_step: float = 0.9  # of the way to the moments that are wanted
    site_ridge: float = 2.0  # a size: the points that a site needs to go half as far
    site_trust: float = 0.3  # the most that a step may change a site's log mass by mistake
    site_cap: float = 30.0  # the most that one point counts for
    site_slack: float = 3.0  # a site has at most this many times the mass that its points bear out
    site_rise: float = 2.0  # the most that a site may climb along a slope, in log units
    narrowing: float = 0.7  # the precision that a new site adds to its parent's
    surrogate_floor: float = 0.001  # a flat site's share: the surrogate must not rule out what the likelihood allows

    # Patches: sites for narrow modes and the tips of ridges.
    suspect: float = 3.0  # a point's log-likelihood is this far above its sites: it gets a very large weight
    scouts: int = 1024  # a size: draws from the population, which reach the outskirts of modes 10⁵ times as narrow
    patch_draws: int = 64  # a size: one step's batch
    patch_steps: int = 8  # each narrows the patch's volume up to tenfold
    least_mass: float = 5e-4  # of the posterior: a patch with less is not worth its cost
    least_gain: float = 0.15  # nor is one that takes less from the variance of the weights, with up to 5 parameters
    most_patches: int = 8  # bounds the cost of a row
    hidden: float = 6.0  # a patch's log-likelihood is this far above the sites: draws would seldom have found it
    heavy_patch: float = 0.1  # of log-likelihood: if hidden patches add more, the draws so far are set aside

    # The chains.
    acceptance: float = 0.8
    # Of trajectories in turn, in the widest coordinate's SDs: a quarter turn for a normal, and more for a ridge.
    lengths: tuple[float, float] = (1.5, 4.5)
    most_steps: int = 32  # in a trajectory
    lag: float = 6.0  # in SDs of the log density: a chain this far below the others restarts from one of them
    settling: int = 16  # moves after each change of the surrogate

    # The weights.
    pilot: int = 64  # draws of each chain, to which the tilt is fitted
    pilot_particles: int = 8  # for each of them
    most_pilots: int = 4
    large_sample: int = 200  # people: beyond it and `easy_dimension`, the sites may be sent along a ridge
    steep: float = 0.35  # the log weights' rise over one posterior SD: noise alone gives a round half that
    overreach: float = 2.0  # times the distance along a ridge, and the variance: the weights understate both
    good_worth: float = 0.3  # of a pilot's weights: above this effective share, no more pilots are needed
    good_unevenness: float = 1.7  # or below this variance of the log weights, beyond the particles' own
    good_misfit: float = 0.9  # the same variance, as far as no tilt explains it
    enriching: float = 1.7  # above it, each row gets this many times the sites, which lowers it in proportion
    easy_dimension: int = 6  # beyond it, a sample of over 50 starts with more sites
    first_richness: float = 2.0  # but with at most this many times as many
    most_richness: float = 2.5  # beyond which rows get no more
    collapse: float = 0.4  # of an earlier worth: below it, the surrogate has gone wrong
    flattening: float = 0.7  # times `caution`: the SD that a lower power adds to the log weights, for each that is left
    caution: float = 0.6  # of the log weights' variance, that the tilt adds to their mean
    ridge: float = 1.0  # on the tilt's bends
    power_ridges: tuple[float, float] = (100.0, 400.0)  # on its leading squares and cubes
    far: float = 1.5  # in posterior SDs: populations that have moved further get new sites
    pilot_noise: float = 1.2  # as `own_noise`
    block: int = 256  # draws of a chain that share their particles: beyond it, sharing costs more than likelihoods
    least_sharing: float = 4.0  # where sharing cuts a pilot's noise by less, blocks stay as small as a pilot's
    least_particles: int = 4  # for a person under each population
    most_particles: int = 512
    own_noise: float = 0.6  # variance of a log weight from its particles, within a block
    batch_particles: int = 16384  # scored at a time, so that they stay in cache
    people_draws: int = 256  # kept from each chain: the people's z take far more memory than the population
    aimed_share: float = 0.6  # of the target error, for the particles' part in it
    bridge_draws: int = 3  # from the normal, for each of the chains' own: they cost a tenth as much
    limit: float = 6e6  # likelihoods for each row, after which a fit is given up and flagged
    least_rounds: int = 3  # before a fit may be given up as hopeless
    most_rounds: int = 12  # blocks of each chain
    most_values: float = 2e8  # of people's z in memory: later rounds wait on disk
    round_values: float = 3.2e7  # a round is shortened until it has this many, and a result has twice as many

    @staticmethod
    def leeway(people: int) -> float:
        """Of an evidence. At a fixed cost for each person, its error grows as the square root of their number."""
        return max(people / 50, 1) ** 0.5


TUNING = Tuning()
