"""A folder for each kind of study, listed in `registry`. What several kinds use is in `common`."""
