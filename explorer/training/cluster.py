"""Workers on a Dask cluster, for a class that is too large for one machine."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any

from explorer.errors import Refusal


class DaskWorker(Executor):
    """Prefers one worker, where its runs stay resident. If that one is lost, Dask uses another."""

    def __init__(self, client: Any, address: str) -> None:
        self._client = client
        self._executor = client.get_executor(workers=[address], allow_other_workers=True, pure=False)

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return self._executor.submit(_call, _Opaque(fn, args, kwargs))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._client.close()


class _Opaque:
    """Dask takes dataclasses and tuples apart in search of tasks. It leaves this whole."""

    def __init__(self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.function, self.args, self.kwargs = function, args, kwargs


def _call(call: _Opaque) -> Any:
    return call.function(*call.args, **call.kwargs)


def dask_workers(scheduler: str) -> list[Executor]:
    """The workers that the cluster has now. Each needs this package installed."""
    try:
        from distributed import Client
    except ImportError:
        raise Refusal('--scheduler needs Dask. Install it with: pip install ".[dask]"') from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Refusal(f"No Dask scheduler answers at {scheduler}. Start one with: dask scheduler") from error
    if not (addresses := sorted(client.nthreads())):
        client.close()
        raise Refusal(f"The cluster has no workers. Start one with: dask worker {scheduler} --nthreads 1")
    return [DaskWorker(client, address) for address in addresses]
