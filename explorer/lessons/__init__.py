"""Lessons: Markdown files that set up experiments and make claims about them. Only `measures` needs torch."""
