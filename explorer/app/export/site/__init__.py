"""A run or the lessons as a site that needs no server. The browser's half is assets/site/."""
