"""Checks against exact answers."""
