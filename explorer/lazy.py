"""`cached_property`, without the lock that in Python 3.11 all instances of a class share.

With that lock, one pass over a large graph would hold up every other visitor's pass over a small one.
"""

import functools
from typing import TYPE_CHECKING

from explorer.memo import alone

if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        """Threads that ask one instance at once share one call."""

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            with alone((id(instance), self)):
                known = vars(instance)
                if self.attrname not in known:
                    known[self.attrname] = self.func(instance)
                return known[self.attrname]
