"""The figures of the Receptive field page."""
