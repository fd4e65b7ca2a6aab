"""What each step of a layer is called, how it is written, and what it does."""

from dataclasses import dataclass

from markupsafe import Markup

from explorer.experiment.layers.spec import E_VU, H_U, H_V
from explorer.experiment.model import ACTIVATIONS, NORMS
from explorer.inspection.inside import Steps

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
    experiment = steps.experiment
    spec = experiment.layer_spec
    found = {}
    came = "features" if steps.number == 1 and len(steps.own) and not experiment.layers_before else "vectors"
    if spec.sees_all:
        found["vectors"] = Term(f"All nodes' {came}", H_U, f"The {came} of every node of the graph.")
    elif spec.passes_messages:
        found["vectors"] = Term(f"Neighbours' {came}", H_U, f"The {came} of the nodes that have an edge into this one.")
    if steps.edge_features is not None:
        loop = " A loop gets the mean of the other edges'." if experiment.loops else ""
        found["edge"] = Term("Edge features", E_VU, spec.edge_text + loop)
    if spec.passes_messages:
        found["messages"] = _message(steps)
        if steps.reduce == "sum":
            found["weights"] = Term(*spec.weight(experiment))
    everything = _later(steps, head)
    return found | {name: everything[name] for name in steps.chain(head)}


def _message(steps: Steps) -> Term:
    experiment = steps.experiment
    if experiment.identity and not steps.gives_scores:
        text = "Identity mapping keeps the matrix close to the one that changes nothing."
        return Term("Messages", "((1 − β)I + βW) {}", text)
    spec = experiment.layer_spec
    return Term(*(spec.message(experiment) if steps.edge_features is None else spec.message_with_edges(experiment)))


def _mapped(steps: Steps) -> Term:
    experiment = steps.experiment
    if matrix := experiment.layer_spec.mapped(experiment):
        return Term(*matrix)
    join = {"concat": "set end to end", "sum": "added", "mean": "averaged"}[experiment.joining]
    return Term("All heads", f"<u>{experiment.joining}</u>", f"The results of the {steps.heads} heads are {join}.")


def _output(steps: Steps) -> Term:
    if steps.is_local:
        return Term("Local part", "ℓ<sub>v</sub>", "What the local layer adds to the attention over all nodes.")
    if steps.gives_scores:
        return Term("Output", "h′<sub>v</sub>", "What the model gives for this node.")
    return Term("New vector", "h′<sub>v</sub>", "What the node carries out of this layer.")


def _later(steps: Steps, head: int) -> dict[str, Term]:
    experiment = steps.experiment
    spec = experiment.layer_spec
    how = {
        "sum": ("Σ", "The weighted messages are added, entry by entry. Their order cannot matter."),
        "max": ("<u>max</u>", "Each entry keeps its largest value among the messages. The others leave no trace."),
        "lstm": ("<u>LSTM</u>", "An LSTM reads the messages from top to bottom, so their order matters."),
    }[steps.reduce]
    finish = spec.finish(experiment, steps.gives_scores)
    activation = ACTIVATIONS[experiment.activation]
    return {
        "aggregate": Term(f"Head {head + 1}" if steps.heads > 1 else "Aggregate", *how),
        "mapped": _mapped(steps),
        "self": Term(*spec.own(experiment, steps.concatenates)),
        "bias": Term("Bias", spec.bias_symbol, "A learnt vector, the same for every node."),
        "summed": Term("Total", "", "Everything so far, put together."),
        **({"combined": Term(*finish)} if finish else {}),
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
        "output": _output(steps),
    }
