"""Attention's cards. Each is a function of the `Focus`: the head that the visitor looks at, and those they changed."""

from explorer.app.cards.attention.graphs import thumbnail

__all__ = ["thumbnail"]
