"""Parts of a report that several kinds of study show."""
