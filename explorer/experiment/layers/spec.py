"""What the rest of the program may ask about a layer. The answers given here are those of a plain sum of W h_u."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from explorer.experiment.model import ModelSettings as ModelSettings
else:
    ModelSettings = Any  # it is built from the descriptions, so it cannot be imported here

H_U = "h<sub>u</sub>"
H_V = "h<sub>v</sub>"
E_VU = "e<sub>vu</sub>"
SAME_MATRIX = "Every neighbour's vector goes through the same learnt matrix."
MATRIX_FIRST = "It comes before the sum here, which gives the same result as after."


class Step(NamedTuple):
    """One step of a layer's equation."""

    title: str
    symbol: str  # markup, in which <u> is upright; for a message, {} stands for the neighbour's vector
    text: str


class LayerSpec:
    """A kind of layer. A subclass gives `name`, `title` and `network`, and overrides whatever else differs."""

    name: str  # as in layer=name
    title: str
    network: str  # its torch module, as "package.file:Class"

    # Settings

    settings: tuple[str, ...] = ()  # which it reads, of those that only some layers read
    aggregates: tuple[str, ...] = ("sum",)  # its default first
    aggregate_rule = "always sums"  # why it takes no others, to follow "…, which"

    def defaults(self, chosen: Mapping[str, Any]) -> dict[str, Any]:
        """Defaults that suit this layer, beside the settings chosen so far."""
        return {}

    # What it does

    passes_messages = True
    attends = False
    ranks_alike = False  # where it attends: every listener ranks the senders in the same order
    sees_all = False  # it attends to every node of the graph, beside a local layer that follows the edges
    local = ""  # where it sees all: the name of that local layer
    keeps_width = False  # it must read as many numbers as a hidden layer gives
    reads_relations = False
    reads_degrees = False  # a message's weight depends on the sender's degree
    adds_unscaled = False  # with aggregate=sum, embeddings grow with the degrees

    @property
    def reads_edge_features(self) -> bool:
        return "edge_features" in self.settings

    def reads_weights(self, e: ModelSettings) -> bool:
        """Whether the edges' weights count."""
        return self.passes_messages and not self.attends and e.reduce in ("sum", "mean")

    def loops(self, e: ModelSettings) -> bool:
        """Whether every node is given a loop, and so is among its own neighbours."""
        return False

    def own_message(self, e: ModelSettings) -> bool:
        """Whether a node's own vector has a term of its own, apart from the aggregate."""
        return False

    def has_inner_width(self, e: ModelSettings) -> bool:
        """Whether `hidden` shapes even a layer that gives the scores."""
        return False

    def shrink(self, e: ModelSettings) -> float:
        """What its first weights are divided by. Sums and maxima outgrow one message, and would start overconfident."""
        if e.sums:
            return 4
        return 2 if e.aggregate == "max" else 1

    # Memory

    def matrices(self, e: ModelSettings, relations: int) -> int:
        """How many matrices read the layer's input."""
        return 1 + self.own_message(e)

    def inner_weights(self, e: ModelSettings) -> int:
        """How many weights it has besides those."""
        return 0

    def numbers_on_edges(self, e: ModelSettings, nodes: int, messages: int, relations: int) -> int:
        """How many numbers one layer keeps for the backward pass, besides those on nodes."""
        return 0

    def numbers_per_input(self, e: ModelSettings) -> int:
        """How many copies of each input feature it keeps for each message."""
        return 0

    def numbers_for_edge_features(self, e: ModelSettings) -> int:
        """How many more it keeps for each message where it reads edge features."""
        return 0

    # The equation

    score = ""  # where it attends: what the softmax is taken of
    score_with_edges = ""  # the same, where it reads edge features
    edge_text = ""  # where it reads edge features: a sentence on where they enter
    over = "<sub>u</sub>"  # what follows the aggregate's sign
    own_symbol = "B"
    bias_symbol = "b"
    weight_names: Mapping[str, str] = {}  # where a weight is not known by its usual letter

    @property
    def short_title(self) -> str:
        return self.title

    def message(self, e: ModelSettings) -> Step:
        return Step("Messages", "W {}", SAME_MATRIX)

    def message_with_edges(self, e: ModelSettings) -> Step:
        """The same, where it reads edge features."""
        return self.message(e)

    def weight(self, e: ModelSettings) -> Step:
        """What multiplies each message, where they are summed or averaged."""
        if e.reduce == "mean":
            return Step("Weights", "1/|N(v)|", "A mean: the neighbours share a total weight of 1.")
        text = "A plain sum: each message counts once, or as much as its edge weighs."
        return Step("Weights", "w<sub>vu</sub>", text)

    def own(self, e: ModelSettings, concatenates: bool) -> Step:
        """The term of the node's own vector."""
        why = "which is kept apart from what the neighbours sent" if concatenates else "or it would be forgotten"
        return Step("Self message", f"{self.own_symbol} {H_V}", f"The node's own vector sends a message too, {why}.")

    def mapped(self, e: ModelSettings) -> Step | None:
        """The matrix that the aggregate goes through, if there is one."""
        return None

    def finish(self, e: ModelSettings, gives_scores: bool) -> Step | None:
        """What each node does alone once it has heard its neighbours, if anything."""
        return None

    def examples(self) -> dict[str, tuple[str, dict[str, Any]]]:
        """What the On paper tab offers: for each key, a title and settings."""
        return {self.name: (self.title, {})}

    # The exported code

    @property
    def template(self) -> str:
        """The file in code/templates/layers that defines `Conv`, where no stock class will do."""
        return self.name

    def stock(self, e: ModelSettings, weighted: bool) -> str | None:
        """The PyG class that is the whole layer, or None where the script defines one."""
        return None

    def constructor(self, e: ModelSettings, stock: str | None, sizes: str, last: bool) -> str:
        """The code that builds one layer. The `last` gives the scores; `i` counts the others from 0.

        `sizes` are its first arguments: inputs, outputs and, where it reads edge features, `edge_dim`.
        """
        return f"{stock or 'Conv'}({sizes})"
