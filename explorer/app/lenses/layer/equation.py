"""A layer's equation, written once and filled twice: with symbols, and with one node's numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from markupsafe import Markup

from explorer.app.lenses.layer.strips import classes, number
from explorer.app.lenses.layer.terms import Term, terms
from explorer.app.ui.board import html, joined
from explorer.app.ui.picker import slot
from explorer.experiment.layers.spec import E_VU
from explorer.inspection.inside import Steps, flat

WRITTEN_OUT = 4  # messages
LONG = 10  # steps, past which the equation is set smaller


@dataclass(frozen=True)
class Focus:
    """What is looked at: one head, one entry of its messages, and one step. `prefix` starts its controls' keys."""

    steps: Steps
    head: int = 0
    entry: int = 0
    step: str = "output"
    prefix: str = ""

    @cached_property
    def terms(self) -> dict[str, Term]:
        return terms(self.steps, self.head)

    @cached_property
    def chain(self) -> dict[str, np.ndarray]:
        return self.steps.chain(self.head)

    @property
    def width(self) -> int:
        """How many entries there are to choose from. Heads, and a self message beside them, share theirs."""
        if self.steps.heads > 1 or self.steps.concatenates:
            return len(self.chain["aggregate"])
        return max(map(len, self.chain.values()))

    def entries(self, name: str) -> list[int]:
        """Where the entry in focus is, in this vector of the chain."""
        steps = self.steps
        width = len(self.chain[name])
        part = steps.messages[0].shape[1]
        place = self.entry
        if steps.heads_end_to_end and name != "aggregate":
            place += self.head * part
        if steps.concatenates and width == 2 * len(self.chain["self"]):
            return [place, width // 2 + place]
        return [place % width]

    def largest_entries(self, outputs: np.ndarray) -> np.ndarray:
        """For each of these [n, F] outputs, the entry in which it is largest."""
        sizes = np.abs(outputs, dtype=np.float64)
        if self.steps.concatenates:
            sizes = sizes.reshape(len(sizes), 2, -1).sum(axis=1)
        start = self.entries("output")[0] - self.entry
        return sizes[:, start : start + self.width].argmax(axis=1)

    def state(self, name: str) -> str:
        order = list(self.terms)
        return "now" if name == self.step else "later" if order.index(name) > order.index(self.step) else ""

    def lit(self, name: str, inner: str) -> Markup:
        template = '<span class="term t-{}{}" data-send="{}term" data-value="{}">{}</span>'
        return html(template, name, " now" if name == self.step else "", self.prefix, name, inner)


def symbolic(focus: Focus) -> Markup:
    found = focus.terms
    spec = focus.steps.experiment.layer_spec

    def symbol(name: str) -> Markup:
        return focus.lit(name, found[name].written())

    heard = Markup("")
    if "messages" in found:
        sent = focus.lit("messages", found["messages"].written(symbol("vectors")))
        reduce = focus.lit("aggregate", found["aggregate"].written() + Markup(spec.over))
        heard = html("{} {}{}", reduce, symbol("weights") + " · " if "weights" in found else "", sent)
        if "mapped" in found:
            heard = html("{}({})", symbol("mapped"), heard)
    line = html("{} = {}", symbol("output"), _around(focus, heard, symbol, ""))
    if spec.score:
        scored = Markup(spec.score_with_edges if "edge" in found else spec.score)
        score = html("α<sub>vu</sub> = <u>softmax</u><sub>u</sub> {}", scored)
        line += html('<span class="where">{}</span>', focus.lit("weights", score))
    return line.replace(Markup(E_VU), symbol("edge")) if "edge" in found else line


def numeric(focus: Focus) -> Markup:
    """For the entry in focus. Where a step also reads the other entries, an ellipsis stands for them."""

    def value(name: str) -> Markup:
        numbers = [number(focus.chain[name][entry]) for entry in focus.entries(name)]
        text = f"[{' ‖ '.join(numbers)}]" if len(numbers) > 1 else numbers[0]
        return focus.lit(name, text if name == "output" else _signed(text))

    return filled(focus, _heard(focus) if "aggregate" in focus.chain else Markup(""), value)


def filled(focus: Focus, heard: Markup, value: Callable[[str], Markup]) -> Markup:
    """The equation around the messages that are `heard`, with a `value` for each vector of the chain."""
    steps = focus.steps
    if "mapped" in focus.chain and (steps.has_matrix_after or not steps.heads_end_to_end):
        heard = html("{}({}, …)", focus.lit("mapped", focus.terms["mapped"].written()), heard)
    return html("{} = {}", value("output"), _around(focus, heard, value, ", …"))


def both_lines(focus: Focus, numbers: Markup) -> Markup:
    template = '<div class="equations {}"><div class="maths symbols">{}</div><div class="numbers">{}</div></div>'
    return html(template, classes(long=len(focus.terms) > LONG), symbolic(focus), slot("numbers", numbers))


def _around(focus: Focus, heard: Markup, value: Callable[[str], Markup], others: str) -> Markup:
    """Everything that follows the aggregate."""
    found = focus.terms
    experiment = focus.steps.experiment
    if focus.steps.concatenates:
        line = html("[{} <u>‖</u> {}]", heard, value("self"))
    else:
        line = joined(filter(None, [heard, value("self") if "self" in found else ""]), " + ")
    line += " + " + value("bias")
    for name in ("combined", "norm", "activation"):
        if name in found and found[name].symbol:
            line = html(
                "{}({}{})", focus.lit(name, found[name].written()), line, "" if name == "activation" else others
            )
    if "carried" not in found:
        return line
    if experiment.skip == "residual":
        return html("{} + {}", line, value("carried"))
    line = html("({})", line) if experiment.activation == "none" else line
    if experiment.skip == "gated":
        return html("{0} · {1} + (1&nbsp;−&nbsp;{0})&nbsp;·&nbsp;{2}", value("gate"), line, value("carried"))
    share = experiment.initial_share
    return html("{:g} · {} + {:g} · {}", 1 - share, line, share, value("carried"))


def _heard(focus: Focus) -> Markup:
    steps = focus.steps
    head = focus.head
    if not len(steps.sources):
        return focus.lit("aggregate", "0")
    shown, rest = steps.largest(WRITTEN_OUT, head)
    entry = focus.entries("aggregate")[0]
    parts = []
    for index, sent in zip(shown, flat(steps.messages[head][shown][:, [entry]]), strict=True):
        if steps.reduce == "sum":
            weight = focus.lit("weights", number(steps.weights[index, head]))
            parts.append(html("{}×{}", weight, focus.lit("messages", _signed(number(sent)))))
        else:
            parts.append(focus.lit("messages", number(sent)))
    if len(rest) and steps.reduce != "lstm":
        rest_gives = _signed(number(steps.together(rest, head)[entry]))
        parts.append(focus.lit("aggregate", html("{}<small> from {:,} more</small>", rest_gives, len(rest))))
    if steps.reduce == "sum":
        return joined(parts, " + ")
    name = focus.lit("aggregate", focus.terms["aggregate"].written())
    return html("{}({}{})", name, "…, " if steps.reduce == "lstm" else "", joined(parts, ", "))


def _signed(text: str) -> str:
    return f"({text})" if text.startswith("−") else text
