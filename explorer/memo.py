"""A cache that lives on the object it is about, and so is freed with it."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])
_lock = threading.Lock()


class _Store(dict[Any, OrderedDict[Any, Any]]):
    def __reduce__(self) -> tuple[Any, ...]:
        """An object that is sent to a worker leaves its caches behind."""
        return _Store, ()


def memo(size: int = 8) -> Callable[[F], F]:
    """Keep a function's last `size` results on its first argument. Other arguments must be hashable."""

    def decorate(function: F) -> F:
        @wraps(function)
        def remembered(owner: Any, *args: Any, **kwargs: Any) -> Any:
            key = args, tuple(kwargs.items())
            with _lock:
                results = vars(owner).setdefault("_memo", _Store()).setdefault(function, OrderedDict())
                if key in results:
                    results.move_to_end(key)
                    return results[key]
            result = function(owner, *args, **kwargs)
            with _lock:
                results[key] = result
                if len(results) > size:
                    results.popitem(last=False)
            return result

        return cast(F, remembered)

    return decorate
