"""Is the score real? Its interval, its baselines, and signs that it flatters the model."""
