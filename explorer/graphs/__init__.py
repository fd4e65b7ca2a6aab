"""The Graph type, and every way to get one. Nothing here needs torch until a data set is downloaded."""
