"""For each step of each lesson, the numbers that both it and the page beside it show.

Each entry is (the lesson's words, the page's words). # is the number, and ... is any text.
Two numbers on the page are a count and its total, which stand for a share.
"""

import html
import re

PLACED = "places # of # held-out"
NO_GRAPH = "of #2 held-out ... Without the edges, #"  # the total comes first
WITHIN = ("# within a class", "# within a class")
BETWEEN = ("# between classes", "# between classes")
ON_TEST = "Test Accuracy #"
SAME = {
    "two-labels": [
        [("to # . Every layer", PLACED)],
        [("and # on the rest", PLACED)],
        [("with its neighbours', #", PLACED), ("placed correctly # of the time", NO_GRAPH)],
    ],
    "messages": [
        [],
        [("The sums are #", "# sum {1, 2}"), ("Both means are #", "# mean {1, 2}"), ("maxima #", "# max {1, 2}")],
        [("It moves by 0 ", "feature moves the vector not at all")],
    ],
    "gcn-and-sage": [
        [("is 1.00 after training", "weighs all its senders equally")],
        [],
        [("LSTM's vector moves by #", "shuffling the order by #")],
    ],
    "attention": [
        [
            ("GAT scores #", "accuracy goes from #"),
            ("number # gives", "Head # gives"),
            ("the most: #", "gives # of its weight"),
        ],
        [("falls from #", "accuracy goes from #"), ("falls from ... to #", "accuracy goes from ... to #")],
        [("head gives #", "Head 1 gives ... #")],
        [
            ("# on the new graph", "places # of # new"),
            ("# on the old", "Trained on ... on test: #"),
            ("its # parameters", "same # weights"),
        ],
    ],
    "gin-and-baselines": [
        [("adds up # equal", "hears # neighbours")],
        [
            ("The GCN scores #", PLACED),
            ("with no graph # .", NO_GRAPH),
            ("With layer=mlp: epoch #", "validation chose epoch #"),
        ],
        [("The model has #", "The model has #")],
    ],
    "receptive-fields": [
        [("# with three", "can hear # of")],
        [("two hops away: #", "2 hops comes #")],
        [("Nearly everything", "share 34 of the 34")],
    ],
    "over-smoothing": [[("embeddings is #", "mean cosine is #")], [WITHIN, BETWEEN], [WITHIN, BETWEEN]],
    "changing-the-graph": [
        [("the error is #", "off by #"), ("the mean gives #", "the mean gives #")],
        [("the virtual node # :", "every node within #"), ("farthest node was #", "before, it took #")],
        [],
        [],
    ],
    "predicting": [
        [("By epoch ... it is #", "training loss is #")],
        [("bilinear head scores #", "places # of # test")],
        [],
    ],
    "pooling": [
        [("and so # ; the second", "apart: #"), ("30, and so #", "apart: ... and #")],
        [("an NMI of #", "and NMI #")],
        [("an NMI of #", "and NMI #"), ("modularity is #", "with modularity #")],
    ],
    "splits": [
        [("So its #", ON_TEST), ("edges, # carry", "in every phase #"), ("tested on #", "and # to test")],
        [("falls from ... to #", ON_TEST), ("cuts # of", "cuts # of"), ("edges cut #", "cuts # of")],
        [("It gets #", "non-edge # of the time"), ("and # on those it can see", "ROC AUC #")],
    ],
    "typed-graphs": [
        [
            ("R-GCN scores #", ": R-GCN #"),
            ("and GCN #", ", GCN #"),
            ("the score is #", ", types ignored #"),
            ("With layer=gcn: epoch #", "GCN 386 #"),
        ],
        [("is # times", "is # times")],
        [],
    ],
    "explanations": [
        [("it falls by #", "Mean fall ... Attention ... % ... #")],
        [("falls by # without", "Mean fall ... Removing each edge ... % ... #")],
        [],
    ],
    "transformers": [
        [("GPS scores #", "accuracy goes from #")],
        [("attention would look #", "even would be #")],
        [("It scores #", PLACED)],
        [("goes from ... to #", "test accuracy ... # , and")],
    ],
}
NUMBER = r"[-−]?\d(?:[\d,]*\d)?(?:\.\d+)?%?"


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def read(pattern, text):
    """The number and half a unit of its last digit, or None for a pattern of words alone."""
    parts = {"#2": f"(?P<total>{NUMBER})", "#": f"({NUMBER})", "...": ".*?", " ": r"\s*"}
    regex = "".join(parts.get(part) or re.escape(part) for part in re.split(r"(#2|#|\.\.\.| )", pattern))
    found = re.search(regex, text)
    assert found, f"{pattern!r} is not in {text!r}"
    numbers = [each.replace(",", "").replace("−", "-") for each in found.groups()]
    if len(numbers) == 2:
        count, total = reversed(numbers) if "#2" in pattern else numbers
        return int(count) / int(total), 0
    if not numbers:
        return None
    unit = 0.01 if numbers[0].endswith("%") else 1
    digits = numbers[0].rstrip("%")
    return unit * float(digits), unit * 10 ** -len(digits.partition(".")[2]) / 2


def check_agreement(name, index, lesson_markup, page_markup, epoch):
    """The lesson is about the epoch that is shown, and the numbers differ by rounding at most."""
    lesson, page = words(lesson_markup), words(page_markup)
    assert "As you predicted" in lesson and "The page now shows" not in lesson
    if "Checked on this run" in lesson:
        assert f"This run: epoch {epoch}," in lesson
    assert {int(each) for each in re.findall(r"At epoch (\d+),", page)} <= {epoch}
    for ours, theirs in SAME[name][index]:
        said, shown = read(ours, lesson), read(theirs, page)
        if said or shown:
            assert abs(said[0] - shown[0]) <= max(said[1], shown[1]) + 1e-9, (name, index + 1, ours, said, shown)
