"""The `gnn-explorer` command. Each subcommand imports what it needs, so that --help answers at once."""

import argparse
import csv
import json
import os
import sys
from contextlib import redirect_stdout, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from explorer.errors import Refusal
from explorer.graphs.table_shapes import SHAPES
from explorer.limits import DEFAULTS, limit

if TYPE_CHECKING:
    from explorer.graphs.graph import Graph
    from explorer.training.run import Run

Report = dict[str, Any] | None
NEED_RDKIT = ("esol", "bbbp")
DEVICES = ("auto", "cpu", "cuda", "mps")
MOST_SERVERS = 64


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Refusal(f"{message[0].upper()}{message[1:]}. See {self.prog} --help.")


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _print(line: str) -> None:
    """A character that the output's encoding lacks is escaped, as it is on stderr."""
    encoding = sys.stdout.encoding or "utf-8"
    print(line.encode(encoding, "backslashreplace").decode(encoding))


def _graph(args: argparse.Namespace) -> "Graph":
    from explorer.graphs.loading import load

    choices = ("nodes", "label", "read_as", "ends", "weight", "features", "edge_features", "no_label", "exact_names")
    return load(args.graph, progress=_say, **{name: getattr(args, name) for name in choices})


def _names(text: str) -> list[str]:
    """A,B as a list. A name with a comma in it goes in double quotes."""
    return [name.strip() for name in next(csv.reader([text], skipinitialspace=True))]


def _count(text: str, most: int = sys.maxsize) -> int:
    if not (text.isascii() and text.isdigit() and 1 <= int(text) <= most):
        bounds = "from 1 up" if most == sys.maxsize else f"from 1 to {most}"
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number {bounds}")
    return int(text)


def _check_limits() -> None:
    for name in DEFAULTS:
        variable = f"GNN_EXPLORER_MAX_{name.upper()}"
        least = 1 if name == "visitors" else 0
        with suppress(ValueError):
            if limit(name) >= least:
                continue
        raise Refusal(f"{variable} is {os.environ[variable]!r}, which is not a whole number from {least} up.")


def _device(args: argparse.Namespace) -> str:
    name = args.device or os.environ.get("GNN_EXPLORER_DEVICE") or "auto"
    if name not in DEVICES:
        raise Refusal(f"GNN_EXPLORER_DEVICE is {name!r}, which is no device. Choose from: {', '.join(DEVICES)}.")
    return name


def _serve(args: argparse.Namespace) -> Report:
    from explorer.app.server.launch import serve

    if args.passcode:
        os.environ["GNN_EXPLORER_PASSCODE"] = args.passcode
    if args.max_visitors:
        os.environ["GNN_EXPLORER_MAX_VISITORS"] = str(args.max_visitors)
    serve(args.host, args.port, _device(args), not args.no_browser, args.scheduler, args.servers)
    return None


def _inspect(args: argparse.Namespace) -> Report:
    from explorer.graphs.summary import summary

    return summary(_graph(args))


def _progress(opening: str, run: "Run") -> None:
    if sys.stderr.isatty():
        print(f"\r{opening} {run.epoch} of {run.end}", end="\n" if run.stopped else "", file=sys.stderr, flush=True)


def _scores(summary: dict[str, Any], notes: list[str], as_json: bool) -> Report:
    """The warnings go to standard error, as the notes do."""
    for warning in summary["warnings"]:
        _say(f"Warning: {warning}")
    if as_json:
        return summary | {"notes": notes + summary["warnings"]}
    interval = summary["interval"] and "{} to {}".format(*summary["interval"])
    tests = " ".join(map(str, summary["tests"])) if len(summary["tests"]) > 1 else None
    return summary | {"interval": interval, "tests": tests, "warnings": None}


def _train(args: argparse.Namespace) -> Report:
    from explorer.analysis.export import OutFolder
    from explorer.analysis.scores.summary import summary_of, train_repeats, train_without_edges
    from explorer.api import trained, untrained
    from explorer.experiment import Experiment, validated

    settings = {}
    for pair in args.settings:
        key, equals, value = pair.partition("=")
        if not equals:
            raise Refusal(f"{pair!r} is not a setting. Write KEY=VALUE, such as layer=gat.")
        if key not in Experiment.model_fields:
            validated({key: value})
        settings[key] = value

    device = _device(args)
    run = untrained(_graph(args), settings, args.preset, device)
    out = OutFolder(args.out, filter(None, (args.graph, args.nodes))) if args.out else None
    if out:
        out.check(run.experiment)
    notes = [*run.graph.notes, *run.notes]
    for note in notes:
        _say(f"Note: {note}")
    trained(run, device, partial(_progress, "Epoch"))
    train_repeats(run, partial(_progress, "Repeat: epoch"))
    train_without_edges(run, partial(_progress, "Without edges: epoch"))
    for note in out.write(run) if out else ():
        _say(note)
    if run.failure:
        raise Refusal(run.failure + (f"\n{args.out} holds the tables of epoch {run.best}." if args.out else ""))
    return _scores(summary_of(run, train=False), notes, args.json)


def _export(args: argparse.Namespace) -> Report:
    from explorer.analysis.export import OutFolder
    from explorer.analysis.scores.summary import summary_of
    from explorer.api import open_run

    run = open_run(args.run)
    for note in OutFolder(args.out, [args.run]).write(run, source=args.run):
        _say(note)
    return _scores(summary_of(run, train=False), [], as_json=False)


def _publish(args: argparse.Namespace) -> Report:
    from explorer.app.export.site.command import publish

    return publish(args.run, args.lessons, args.only, args.out, args.yes)


def _fetch(args: argparse.Namespace) -> Report:
    from explorer.graphs.catalog.gallery import GALLERY, gallery_graph
    from explorer.graphs.molecules import has_rdkit

    for name in args.names or [name for name, entry in GALLERY.items() if entry.download and not args.lessons]:
        if not args.names and name in NEED_RDKIT and not has_rdkit():
            _say(f"{name} is left out: it needs RDKit.")
            continue
        _say(f"{name} is ready: {gallery_graph(name, _say).num_nodes:,} nodes")
    if args.lessons:
        _fetch_lessons(_device(args))
    return None


def _fetch_lessons(device: str) -> None:
    from explorer.api import TrainedRun, trained
    from explorer.app.lenses.catalog import check_place
    from explorer.lessons.library import library, trained_in
    from explorer.training.registry import run_key
    from explorer.training.run_cache import RunCache

    found = library(check_place)
    cache = RunCache()
    seen = set()
    for lesson in found.lessons.values():
        try:
            for graph, experiment in trained_in(lesson):
                key = run_key(graph, experiment)
                if key in seen or cache.get(key, graph):
                    continue
                if (run := trained(TrainedRun(graph, experiment), device)).finished:
                    cache.put(key, run)
                seen.add(key)
            _say(f"“{lesson.front.title}” is ready")
        except Refusal as refusal:
            found.faults.append(str(refusal))
    if found.faults:
        raise Refusal("\n".join(found.faults))


def _parser() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    parser = _Parser(prog="gnn-explorer", description="Train a graph neural network and watch what it learns.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")

    def command(name: str, action: Any, text: str, reads_graph: bool = False) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=text, description=text)
        sub.set_defaults(action=action, json=False, lesson_dir=None, device=None)
        sub.add_argument("--data-dir", metavar="DIR", help="where data sets are kept (or set GNN_EXPLORER_DATA)")
        if reads_graph:
            sub.add_argument("graph", metavar="GRAPH", help="a gallery name, such as karate, or a file")
            sub.add_argument("--nodes", metavar="FILE", help="a table of nodes to go with a table of edges")
            sub.add_argument("--label", metavar="COLUMN", help="what to predict: a node column, or a SMILES table's")
            sub.add_argument("--read-as", metavar="SHAPE", help=f"the table's shape: {', '.join(SHAPES)}")
            sub.add_argument("--ends", type=_names, metavar="SOURCE,TARGET", help="the columns with each edge's ends")
            sub.add_argument("--weight", metavar="COLUMN", help='the column of edge weights, or "" for none')
            sub.add_argument("--features", type=_names, metavar="A,B", help='the node columns to use, or "" for none')
            about = 'the edge columns to use, or "" for none'
            sub.add_argument("--edge-features", type=_names, metavar="A,B", help=about)
            sub.add_argument("--no-label", type=_names, metavar="A,B", help='the values that mean "no label"')
            about = "keep apart names that differ only in case, spaces or dots"
            sub.add_argument("--exact-names", action="store_true", help=about)
            sub.add_argument("--json", action="store_true", help="print one JSON object")
        return sub

    serve = command("serve", _serve, "open the app in a browser (the default)")
    serve.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    serve.add_argument("--port", type=int, help="the port (default: the first free one from 8501)")
    serve.add_argument("--no-browser", action="store_true", help="do not open a browser")
    serve.add_argument("--passcode", metavar="TEXT", help="ask every visitor for this (or set GNN_EXPLORER_PASSCODE)")
    serve.add_argument("--scheduler", metavar="ADDRESS", help="train on the workers of this Dask cluster")
    about = "processes that draw pages, behind the one port: up to one for each core (default: 1)"
    serve.add_argument("--servers", type=partial(_count, most=MOST_SERVERS), default=1, metavar="N", help=about)
    about = f"let so many in at once, and keep the others in line (default: {DEFAULTS['visitors']})"
    serve.add_argument("--max-visitors", type=_count, metavar="N", help=about)
    command("inspect", _inspect, "count a graph's nodes and edges, and say what was assumed", reads_graph=True)
    train = command("train", _train, "train one model and print its scores", reads_graph=True)
    train.add_argument("settings", nargs="*", metavar="KEY=VALUE", help="such as layer=gat depth=3")
    train.add_argument("--preset", metavar="NAME", help="a paper's settings, such as gcn-paper")
    train.add_argument("--out", type=Path, metavar="DIR", help="write predictions and other tables here")
    for sub in (serve, train):
        sub.add_argument("--device", choices=DEVICES, help="where to train (default: GNN_EXPLORER_DEVICE, or auto)")
    export = command("export", _export, "write a saved run's tables again")
    export.add_argument("run", type=Path, metavar="RUN", help="a run.zip")
    export.add_argument("--out", type=Path, metavar="DIR", required=True, help="the folder to write to")
    fetch = command("fetch", _fetch, "download data sets for use without a network")
    fetch.add_argument("names", nargs="*", metavar="NAME", help="gallery names (default: all)")
    fetch.add_argument("--lessons", action="store_true", help="train the lessons' models now, and keep the slow ones")
    publish = command("publish", _publish, "write a saved run, or the lessons, as a site that needs no server")
    publish.add_argument("run", nargs="?", type=Path, metavar="RUN", help="a run.zip")
    publish.add_argument("--lessons", action="store_true", help="publish the lessons in place of a run")
    about = 'the lessons to publish, by name or number; "own" stands for all those of --lesson-dir'
    publish.add_argument("--only", type=_names, metavar="A,B", help=about)
    publish.add_argument("--out", type=Path, metavar="DIR", required=True, help="the folder to write to")
    publish.add_argument("--yes", action="store_true", help="do not ask before publishing a graph of your own")
    for sub in (serve, fetch, publish):
        about = "a folder with lessons of your own (or set GNN_EXPLORER_LESSONS)"
        sub.add_argument("--lesson-dir", metavar="DIR", help=about)
    return parser, dict(commands.choices)


def _parse(argv: list[str]) -> argparse.Namespace:
    parser, commands = _parser()
    if not argv or (argv[0].startswith("-") and argv[0] not in ("-h", "--help")):
        argv = ["serve", *argv]
    return commands[argv[0]].parse_intermixed_args(argv[1:]) if argv[0] in commands else parser.parse_args(argv)


def main(argv: list[str] | None = None) -> None:
    try:
        args = _parse(sys.argv[1:] if argv is None else argv)
        _check_limits()
        if args.data_dir:
            os.environ["GNN_EXPLORER_DATA"] = args.data_dir
        if args.lesson_dir:
            if not (folder := Path(args.lesson_dir).expanduser()).is_dir():
                raise Refusal(f"{args.lesson_dir} is not a folder.")
            os.environ["GNN_EXPLORER_LESSONS"] = str(folder.resolve())
        with redirect_stdout(sys.stderr if args.json else sys.stdout):
            report = args.action(args)
    except (Refusal, OSError) as error:
        _say(f"{error.filename}: {error.strerror}." if isinstance(error, OSError) and error.filename else str(error))
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
    if args.json:
        print(json.dumps(report))
        return
    report = {key: value for key, value in (report or {}).items() if value is not None}
    width = max([11, *(len(key) + 1 for key in report)])
    for key, value in report.items():
        for line in value if isinstance(value, list) else [value]:
            _print(f"{key:<{width}}{line}")
