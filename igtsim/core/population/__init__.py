"""A sample fitted as a whole: people's parameters, in probit space, come from one normal population.

A *row* is one person in one session. Its point z has an entry for each of the `dimension` parameters. The population's
own parameters are its *state*: by parameter, then μ, each δ, σ and ρ, then chain or draw.
"""
