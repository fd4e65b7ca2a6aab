"""The short way to add a layer: say what a message is, in plain torch, and the rest follows."""

import inspect
import textwrap
from typing import Any

from explorer.experiment.layers.spec import H_V, LayerSpec, ModelSettings, Step


class MessageLayer(LayerSpec):
    """h′_v = B h_v + AGG_u message(h_v, h_u) + b. A subclass gives `name`, `title`, `formula` and `message_module`."""

    formula: str  # the message as the page writes it, in terms of h_u and h_v
    network = "explorer.nn.layers.message:MessageLayer"
    template = "message"
    aggregates: tuple[str, ...] = ("mean", "sum", "max")
    aggregate_rule = "takes no other aggregate"
    adds_unscaled = True

    def message_module(self) -> Any:
        """A torch module's class, built as `Message(inputs, outputs)`. It turns `x_i` and `x_j` into [M, outputs].

        Define it inside this method, and import torch there, so that settings can be read without torch. The
        script that is exported holds the class as written, so it may use only `torch`, `nn`, `F`, `Tensor` and `math`.
        """
        raise NotImplementedError

    def message_source(self) -> str:
        return textwrap.dedent(inspect.getsource(self.message_module())).strip()

    def own_message(self, e: ModelSettings) -> bool:
        return True

    def shrink(self, e: ModelSettings) -> float:
        return 1

    def matrices(self, e: ModelSettings, relations: int) -> int:
        return 3

    def numbers_on_edges(self, e: ModelSettings, nodes: int, messages: int, relations: int) -> int:
        return 6 * messages * e.width

    def numbers_per_input(self, e: ModelSettings) -> int:
        return 4

    def message(self, e: ModelSettings) -> Step:
        text = inspect.getdoc(self) or self.title
        return Step("Messages", self.formula.replace("h_u", "{0}").replace("h_v", H_V), text.splitlines()[0])
