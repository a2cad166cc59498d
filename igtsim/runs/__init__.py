"""A whole run, its result folder and report, and the diff of two runs."""
