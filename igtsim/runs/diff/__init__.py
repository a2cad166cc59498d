"""Tells a real change between two runs from Monte Carlo noise."""

from igtsim.runs.diff.pairing import diff

__all__ = ["diff"]
