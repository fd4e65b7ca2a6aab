"""GIN with edge features in its messages."""

from explorer.experiment.layers.gin import GIN
from explorer.experiment.layers.spec import E_VU, ModelSettings, Step


class GINE(GIN):
    name = "gine"
    title = "GINE (edge features)"
    short_title = "GINE"
    network = "explorer.nn.layers.gine:GINE"
    settings = ("edge_features",)
    keeps_width = True  # edge features are added to the vectors, so these must have room for them
    edge_text = "E e is added to the neighbour's vector before the ReLU, so the edge decides what gets through."

    def numbers_for_edge_features(self, e: ModelSettings) -> int:
        return 3 * e.width

    def message(self, e: ModelSettings) -> Step:
        return Step("Messages", "<u>ReLU</u>({})", "Without edge features, a neighbour sends its positive entries.")

    def message_with_edges(self, e: ModelSettings) -> Step:
        text = "The edge's features go through a matrix, and are added to the neighbour's vector."
        return Step("Messages", f"<u>ReLU</u>({{}} + E {E_VU})", text)

    def mapped(self, e: ModelSettings) -> Step | None:
        return Step("Times W₁", "W<sub>1</sub>", "The sum goes through W₁, the first matrix of the MLP.")

    def stock(self, e: ModelSettings, weighted: bool) -> str | None:
        return None

    def constructor(self, e: ModelSettings, stock: str | None, sizes: str, last: bool) -> str:
        return f"gine({sizes})"
