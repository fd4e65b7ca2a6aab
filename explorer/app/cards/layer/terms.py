"""What each step of a layer is called, how it is written, and what it does."""

from dataclasses import dataclass

from markupsafe import Markup

from explorer.analysis.steps import Steps
from explorer.experiment.model import ACTIVATIONS, NORMS

H_U, H_V = "h<sub>u</sub>", "h<sub>v</sub>"
SCORES = {
    "gat": f"<u>LeakyReLU</u>(a<sup><u>T</u></sup>[W {H_V} <u>‖</u> W {H_U}])",
    "gatv2": f"a<sup><u>T</u></sup> <u>LeakyReLU</u>(U {H_V} + W {H_U})",
    "dot-attention": f"(Q {H_V})·(K {H_U}) / √d",
}
NORM_TEXTS = {
    "batch": "Each entry is centred and scaled by its mean and spread over all nodes, as gathered in training.",
    "layer": "The vector is centred and scaled by the mean and spread of its own entries.",
    "pair": "All the nodes' vectors are centred and rescaled together, so every node affects this one.",
}
SKIP_TEXTS = {
    "residual": "The vector that came in is added back, so the layer only has to learn a change.",
    "gated": "The vector that came in keeps whatever share the gate leaves it.",
    "initial": "A fixed share of the node's first embedding is mixed back in.",
}


@dataclass(frozen=True)
class Term:
    title: str
    symbol: str  # markup, in which <u> is upright; for a message, {} stands for the neighbour's vector
    text: str

    def written(self, inner: str = Markup(H_U)) -> Markup:
        return Markup(self.symbol).format(inner)


def terms(steps: Steps, head: int = 0) -> dict[str, Term]:
    """The steps that this layer has, in order."""
    experiment, found = steps.experiment, {}
    came = "features" if steps.number == 1 and len(steps.own) and not _has_before(steps) else "vectors"
    if experiment.layer != "mlp":
        found["vectors"] = Term(f"Neighbours' {came}", H_U, f"The {came} of the nodes that have an edge into this one.")
        found["messages"] = _message(steps)
        if steps.reduce == "sum":
            found["weights"] = _weight(steps)
    everything = _later(steps, head)
    return found | {name: everything[name] for name in steps.chain(head)}


def _has_before(steps: Steps) -> bool:
    experiment = steps.experiment
    return bool(experiment.before or experiment.identity or experiment.skip in SKIP_TEXTS)


def _message(steps: Steps) -> Term:
    experiment, usual = steps.experiment, "Every neighbour's vector goes through the same learnt matrix."
    first = "It comes before the sum here, which gives the same result as after."
    symbol, text = {
        "sage": {
            "max": ("{}", "Each neighbour sends its vector as it is."),
            "pool": ("<u>ReLU</u>(P {} + c)", "Each neighbour's vector goes through a small network of its own."),
            "lstm": ("P {}", usual),
        }.get(experiment.aggregate, ("A {}", f"A is the neighbours' half of GraphSAGE's matrix. {first}")),
        "gin": ("W<sub>1</sub> {}", f"W₁ is the first matrix of GIN's MLP. {first}"),
        "rgcn": ("W<sub>r</sub> {}", "Each relation has its own matrix, so the type of the edge decides the message."),
    }.get(experiment.layer, ("W {}", usual))
    if experiment.identity and not steps.gives_scores:
        symbol, text = "((1 − β)I + βW) {}", "Identity mapping keeps the matrix close to the one that changes nothing."
    return Term("Messages", symbol, text)


def _weight(steps: Steps) -> Term:
    layer = steps.experiment.layer
    if layer in SCORES:
        return Term(
            "Weights", "α<sub>vu</sub>", "Each neighbour gets a score, and softmax makes them weights that sum to 1."
        )
    if layer == "gcn":
        symbol = "1/√(d<sub>u</sub>d<sub>v</sub>)"
        return Term(
            "Weights",
            symbol,
            "The degrees fix the weights, counting a loop at each node: a busy neighbour counts less.",
        )
    if layer == "rgcn":
        return Term(
            "Weights", "1/c<sub>v,r</sub>", "c counts the neighbours under that relation: each relation gives a mean."
        )
    if steps.experiment.reduce == "mean":
        return Term("Weights", "1/|N(v)|", "A mean: the neighbours share a total weight of 1.")
    return Term("Weights", "w<sub>vu</sub>", "A plain sum: each message counts once, or as much as its edge weighs.")


def _later(steps: Steps, head: int) -> dict[str, Term]:
    experiment, layer = steps.experiment, steps.experiment.layer
    how = {
        "sum": ("Σ", "The weighted messages are added, entry by entry. Their order cannot matter."),
        "max": ("<u>max</u>", "Each entry keeps its largest value among the messages. The others leave no trace."),
        "lstm": ("<u>LSTM</u>", "An LSTM reads the messages from top to bottom, so their order matters."),
    }[steps.reduce]
    join = {"concat": "set end to end", "sum": "added", "mean": "averaged"}[experiment.join]
    own = {"gin": "(1 + ε) W<sub>1</sub>", "rgcn": "W<sub>0</sub>", "mlp": "W"}.get(layer, "B")
    activation = ACTIVATIONS[experiment.activation]
    return {
        "aggregate": Term(f"Head {head + 1}" if steps.heads > 1 else "Aggregate", *how),
        "mapped": Term("All heads", f"<u>{experiment.join}</u>", f"The results of the {steps.heads} heads are {join}.")
        if steps.heads > 1
        else Term("Times A", "A", "The aggregate goes through A, the neighbours' half of GraphSAGE's matrix."),
        "self": Term(
            "Self message", f"{own} {H_V}", "The node's own vector sends a message too, or it would be forgotten."
        ),
        "bias": Term("Bias", "b<sub>1</sub>" if layer == "gin" else "b", "A learnt vector, the same for every node."),
        "summed": Term("Total", "", "Everything so far, put together."),
        "combined": Term("Rest of MLP", "<u>MLP</u>", "ReLU, then the second matrix and bias of GIN's MLP.")
        if layer == "gin"
        else Term("Length 1", "ℓ<sub>2</sub>", "The vector is divided by its length."),
        "norm": Term("Norm", f"<u>{NORMS[experiment.norm]}</u>", NORM_TEXTS.get(experiment.norm, "")),
        "activation": Term("Activation", "", "There is none, so this layer is linear.")
        if experiment.activation == "none"
        else Term(
            "Activation",
            f"<u>{activation}</u>",
            f"{activation} bends each entry. Without it, layers would add up to one.",
        ),
        "gate": Term("Gate", "g", "g = sigmoid(G h + c) decides for each entry how much of the new value to let in."),
        "carried": Term(
            {"gated": "Skip × (1\xa0−\xa0g)", "initial": "First mixed in"}.get(experiment.skip, "Skip"),
            "h<sub>v</sub><sup>(0)</sup>" if experiment.skip == "initial" else H_V,
            SKIP_TEXTS.get(experiment.skip, ""),
        ),
        "output": Term(
            "Output" if steps.gives_scores else "New vector",
            "h′<sub>v</sub>",
            "What the model gives for this node." if steps.gives_scores else "What the node carries out of this layer.",
        ),
    }
