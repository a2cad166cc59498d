"""What several kinds of study use."""
