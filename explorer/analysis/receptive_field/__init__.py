"""The numbers behind the Receptive field page."""
