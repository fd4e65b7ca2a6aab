"""Figures of explanations and of mistakes."""
