"""Where a model is wrong, why it made one prediction, and whether that explanation is true."""
