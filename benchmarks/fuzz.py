"""Feed damaged files to the readers. Each must give a sound graph or a Refusal.

Run as `python -m benchmarks.fuzz --minutes 60 --out FOLDER`, on Linux or macOS. Each round is a fresh process, so
it uses the newest code, and a crash ends only that round. Each distinct failure is printed, and its input is saved.
"""

import argparse
import io
import json
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
import traceback
import zipfile
from pathlib import Path
from typing import Any

SAMPLES = Path(__file__).parents[1] / "tests" / "graphs" / "readers" / "samples"
ROUND_SECONDS = 240
INPUT_SECONDS = 10  # of CPU time, after which an input counts as a hang
TOKENS = [
    *(bytes([sign]) for sign in b"\n\t ,;|\"'#%*{}[]<>=:.-\\\0x01"),
    *b"-1 -99 1e999 1e38 1e-50 nan inf NA 0.0 007 99999 99999999999999999999 true null [] {} unknown".split(),
    *b"source target weight id label class: number: graph_id node_type role x y Total -> -- *Edges edgedef>".split(),
    *(text.encode() for text in ("é", "²", "٣", "−1", "İ", "\u2028", "\ufeff", "1,5", "features (3)", "", "\\ud800")),
]
File = tuple[str, bytes]


def samples() -> dict[str, list[File]]:
    """Sound files for every parser. Some come as several files, and those of a .npz are its members."""
    import numpy as np

    found = {path.name: [(path.name, path.read_bytes())] for path in sorted(SAMPLES.iterdir())}
    del found["expected.json"]
    found["nodes.csv"] += found["edges.csv"]
    found["long.csv"] = [("long.csv", b"from,to,n\n" + b"".join(b"%d,%d,2\n" % (n, n // 2) for n in range(230)))]
    parts = {"A": b"1, 2\n2, 1\n3, 4\n", "graph_indicator": b"1\n1\n2\n2\n", "graph_labels": b"1\n-1\n"}
    parts |= {"node_labels": b"0\n1\n0\n0\n", "edge_labels": b"0\n0\n1\n"}
    found["tu"] = [(f"T_{name}.txt", data) for name, data in parts.items()]
    np.savez(arrays := io.BytesIO(), edge_index=[[0, 1], [1, 2]], x=np.eye(3), y=[0, 1, -1], train_mask=[1, 0, 0])
    archive = zipfile.ZipFile(arrays)
    found["npz"] = [(name, archive.read(name)) for name in archive.namelist()]
    return found


def _changed(data: bytes, chance: random.Random) -> bytes:
    """One byte, word or line is dropped, repeated, moved or replaced, or the end is cut off."""
    pieces = re.findall(chance.choice([rb"(?s).", rb"(?s)[\w.]+|.", rb"(?s)[\w.]+|.", rb".*\n|.+"]), data) or [b""]
    at, other = chance.randrange(len(pieces)), chance.choice(pieces)
    token = chance.choice(TOKENS)
    if chance.random() < 0.05:
        return b"".join(pieces[:at])
    if chance.random() < 0.15:
        return b"".join(token if piece == other else piece for piece in pieces)
    pieces[at] = chance.choice([b"", token, token, other, pieces[at] + token, pieces[at] * chance.choice([2, 3, 40])])
    return b"".join(pieces)


def damaged(files: list[File], chance: random.Random) -> list[File]:
    files = list(files)
    for _ in range(chance.choice([1, 1, 2, 3, 6])):
        at = chance.randrange(len(files))
        files[at] = files[at][0], _changed(files[at][1], chance)[:100_000]
    if not files[0][0].endswith(".npy"):
        return files
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, data in files:
            archive.writestr(name, data)
    return [("arrays.npz", packed.getvalue())]


def check(files: list[File], read_as: str | None = None) -> bool:
    """Whether the files make a graph. Anything but a sound graph or a Refusal is raised."""
    import numpy as np

    from explorer.errors import Refusal
    from explorer.graphs import readers
    from explorer.graphs.summary import summary

    try:
        tables = readers.read(files, read_as)
        graph = readers.build(tables, readers.guess(tables))
    except Refusal:
        return False
    assert graph.x.shape[0] == graph.num_nodes > 0
    assert np.isfinite(graph.x.max()) and np.isfinite(graph.x.min())
    assert ((graph.edges >= 0) & (graph.edges < graph.num_nodes)).all()
    assert graph.weights is None or (np.isfinite(graph.weights) & (graph.weights >= 0)).all()
    assert graph.node_labels is None or len(graph.node_labels.values) == graph.num_nodes
    json.dumps(summary(graph), ensure_ascii=False).encode()
    return True


def _log(text: str) -> None:
    print(time.strftime("%H:%M:%S"), text, flush=True)


def _keep(out: Path, fault: str, detail: str) -> None:
    """Save the current input, unless this fault has been seen."""
    path = out / (re.sub(r"\W+", "-", fault) + ".json")
    if not path.exists():
        path.write_text((out / "current.json").read_text())
        _log(f"FAILURE {fault}: {detail[:200]!r}, input in {path}")


def _hang(*_: Any) -> None:
    raise KeyboardInterrupt(f"over {INPUT_SECONDS} s")  # which no `except Exception` in a reader swallows


def _round(out: Path, seconds: float) -> None:
    from explorer.graphs.table_shapes import SHAPES

    end, chance, sound = time.time() + seconds, random.Random(), list(samples().values())
    signal.signal(signal.SIGPROF, _hang)
    check(sound[0])
    count = 0
    while time.time() < end:
        files = damaged(chance.choice(sound), chance)
        read_as = chance.choice(list(SHAPES)) if files[0][0].endswith(("csv", "txt")) and count % 3 == 0 else None
        count += 1
        saved = {"count": count, "read_as": read_as, "files": [(name, data.decode("latin-1")) for name, data in files]}
        (out / "current.json").write_text(json.dumps(saved))
        signal.setitimer(signal.ITIMER_PROF, INPUT_SECONDS)
        try:
            check(files, read_as)
        except (Exception, KeyboardInterrupt) as error:
            ours = [frame for frame in traceback.extract_tb(error.__traceback__) if "-packages" not in frame.filename]
            _keep(out, f"{type(error).__name__} in {Path(ours[-1].filename).stem}.{ours[-1].name}", str(error))
    signal.setitimer(signal.ITIMER_PROF, 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--out", type=Path, help="the folder for inputs that fail")
    parser.add_argument("--round", type=float, help=argparse.SUPPRESS)
    args = parser.parse_args()
    out = args.out or Path(tempfile.mkdtemp(prefix="fuzz-"))
    out.mkdir(parents=True, exist_ok=True)
    if args.round:
        _round(out, args.round)
        return
    environment = os.environ | {"OMP_NUM_THREADS": "1", "GNN_EXPLORER_MAX_NODES": "5000", "PYTHONWARNINGS": "ignore"}
    current, spent, inputs, idle = out / "current.json", 0.0, 0, 0
    while spent < 60 * args.minutes and idle < 20:
        current.unlink(missing_ok=True)
        start, seconds = time.time(), max(30, min(ROUND_SECONDS, 60 * args.minutes - spent))
        command = [sys.executable, "-m", "benchmarks.fuzz", "--out", str(out), "--round", str(seconds)]
        status = subprocess.run(command, env=environment, check=False).returncode
        if not current.exists():
            idle += 1
            _log("The round did not start, and its time does not count.")
            time.sleep(15)
            continue
        if status:
            _keep(out, f"exit {status} on {json.loads(current.read_text())['files'][0][0]}", "the process died")
        spent += time.time() - start
        inputs += json.loads(current.read_text())["count"]
        _log(f"{inputs:,} inputs in {spent / 60:.1f} minutes ({os.times().children_user / 60:.1f} of CPU time)")
    _log(f"Finished, with {sum(path != current for path in out.glob('*.json'))} distinct failures.")


if __name__ == "__main__":
    main()
