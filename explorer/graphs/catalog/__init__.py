"""The gallery: published data sets, teaching graphs and generators."""
