"""One file per layer, which its description names. Each is built as `LAYERS[name](slot, experiment)`."""

from collections.abc import Callable
from pkgutil import resolve_name

from explorer.experiment import Experiment
from explorer.experiment.layers import LAYER_SPECS
from explorer.nn.layers.base import Layer, Slot

LAYERS: dict[str, Callable[[Slot, Experiment], Layer]] = {
    name: resolve_name(spec.network) for name, spec in LAYER_SPECS.items()
}
