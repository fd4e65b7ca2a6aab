"""From a run at an epoch to arrays and tables. Nothing here draws."""
