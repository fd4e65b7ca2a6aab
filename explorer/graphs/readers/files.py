"""Tell formats apart by their content, and hand each file to its reader."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import PurePath

import charset_normalizer

from explorer.errors import Refusal
from explorer.graphs.readers.contents import Tables
from explorer.graphs.readers.formats import tu
from explorer.graphs.readers.formats.dot import read_dot
from explorer.graphs.readers.formats.gdf import read_gdf
from explorer.graphs.readers.formats.matrix_market import read_matrix_market
from explorer.graphs.readers.formats.networks import read_dict_edges, read_gml
from explorer.graphs.readers.formats.node_link import read_json
from explorer.graphs.readers.formats.npz import read_npz
from explorer.graphs.readers.formats.pajek import read_pajek
from explorer.graphs.readers.formats.sif import is_sif, read_sif
from explorer.graphs.readers.formats.xml_graphs import read_xml
from explorer.graphs.readers.tables.delimited import read_delimited
from explorer.graphs.readers.tables.pairing import paired
from explorer.graphs.readers.tables.sheets import Sheet
from explorer.graphs.readers.tables.workbooks import read_workbook
from explorer.graphs.readers.unpacking import File, unpack, zip_kind
from explorer.graphs.table_shapes import SHAPES

EXTENSIONS: tuple[str, ...] = ("csv", "tsv", "txt", "xlsx", "graphml", "gexf", "gml", "net", "dot", "gv", "mtx")
EXTENSIONS += ("gdf", "sif", "smi", "json", "cyjs", "npz", "gz", "zip")
ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
ENCODINGS += ["cp1252", "cp1251", "cp932", "gb18030", "cp949", "cp950"]  # with more, Western names come out wrong

PICKLE = "a Python pickle, which is never opened because it can run code. Save the graph as CSV, GraphML or .npz"
NOT_GRAPHS = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\x00|MM\x00\*|BM....\x00{4}": "a picture, not a graph file",
    rb"\x80[\x02-\x05]|\([dl]p0\n|ccopy_reg\n": PICKLE,
    rb"%PDF-": "a PDF document, not a graph file",
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Office file. Save it as .xlsx or CSV",
    rb"\x93NUMPY": "a single NumPy array. Save it with numpy.savez, named edge_index or adjacency",
    rb"PAR1|\x89HDF|SQLite format|MATLAB \d|7z\xbc\xaf|Rar!": "in a format that is not read. Save it as CSV or GraphML",
}
COMMENTS = r"(?:\s|[#%][^\n]*\n|//[^\n]*\n|/\*.*?\*/)*+"
NOT_READ = {
    r"\s*dl([\s,]+(n[rcm]?|format)\s*[=\s]\s*\w|\s*\n\s*(labels|data)\s*:)": "UCINET DL",
    r"\s*(c([ \t][^\n]*)?\n\s*)*+p[ \t]+[a-z]+[ \t]+\d+[ \t]+\d+": "DIMACS",
    r"\s*\*(node|tie) (data|properties)": "Netdraw VNA",
    COMMENTS + r"LEDA\.GRAPH": "LEDA",
    r"\s*\(tlp\b": "Tulip",
    r">>(di)?(graph|sparse)6<<": "graph6",
    COMMENTS + r"@(prefix|base)\s": "RDF Turtle",
    COMMENTS + r"@relation\s": "Weka ARFF",
    r"\s*(graph|flowchart) +(TD|TB|BT|LR|RL);? *\n(?!\s*\{)": "Mermaid",
    r"(\d+( [^\d\s][^\n]*)?\n)++#\n\d+ \d+": "Trivial Graph Format",
}
TEXT_FORMATS: dict[str, Callable[[str], Tables]] = {
    r"\s*<(\?xml|!--|!doctype|graphml|gexf|svg|html)": read_xml,
    COMMENTS + r"(\{\s*([\"'}]|\w+\s*:)|\[\s*[\[{\]])": read_json,
    r"\s*%+\s*MatrixMarket": read_matrix_market,
    COMMENTS + r"(node|edge)def>": read_gdf,
    COMMENTS + r"\*(vertices|network)\b": read_pajek,
    COMMENTS + r"(strict\s+)?(di)?graph\b\s*(\"[^\"]*\"|[\w.]+)?" + COMMENTS + r"\{": read_dot,
    COMMENTS + r"([^\n]*\n){0,9}?\s*graph\s*\[": read_gml,
    COMMENTS + r"\S+ \S+ \{('|\})": read_dict_edges,
}


def read(files: Sequence[File], read_as: str | None = None) -> Tables:
    """One graph file, or edges and a node table in either order. Each is a name and its bytes.

    `read_as` is the shape of the table that holds the edges. Without it, the shape is worked out.
    """
    if read_as is not None and read_as not in SHAPES:
        raise Refusal(f"A table cannot be read as “{read_as}”. Choose from: {', '.join(SHAPES)}.")
    if not files:
        raise Refusal("No file was given.")
    opened: list[File] = []
    for name, data in files:
        with _naming(name):
            opened += unpack(name, data)
    if tu.is_collection(opened):
        with _naming(files[0][0]):
            return tu.read_collection(opened)
    if len(opened) > 2:
        names = ", ".join(name for name, _ in opened[:6])
        raise Refusal(f"These are {len(opened)} files ({names}). Give one graph file, and at most one node table.")
    parts: list[Tables | Sheet] = []
    for name, data in opened:
        with _naming(name):
            parts += _parts(name, data)
    tables = paired(parts, read_as)
    return replace(tables, name=_title(tables.name))


def _title(name: str) -> str:
    """KONECT puts "out." before the name where others put an extension after it."""
    return name.removeprefix("out.") if name.startswith("out.") else PurePath(name).stem or name


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise Refusal(str(refusal) if name in str(refusal) else f"{name}: {refusal}") from refusal
    except Exception as error:  # whatever a damaged file makes a library's parser raise
        cause = " ".join(str(error).split())[:160] or type(error).__name__
        raise Refusal(f"{name} is damaged or cut off, and cannot be read ({cause}). Save it again.") from error


def _parts(name: str, data: bytes) -> Sequence[Tables | Sheet]:
    for signature, what in NOT_GRAPHS.items():
        if re.match(signature, data, re.DOTALL):
            raise Refusal(f"{name} is {what}.")
    if kind := zip_kind(data):
        if kind == "xlsx":
            return read_workbook(data, name)
        if kind == "npz":
            return [replace(read_npz(data), name=name)]
        raise Refusal(f"{name} is {PICKLE if kind == 'pickle' else 'an office document. Save it as .xlsx or CSV'}.")
    decoded = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS).best()
    if decoded is None:
        raise Refusal(f"{name} is not text, nor a workbook or an archive. Save it as CSV (UTF-8) or GraphML.")
    text = _tidy(str(decoded))
    if not text or text.isspace():
        raise Refusal(f"{name} is empty.")
    for start, format in NOT_READ.items():
        if re.match(start, text[:100_000], re.I):
            raise Refusal(f"{name} is in the {format} format, which is not read. Save it as CSV, GraphML or Pajek.")
    reader = next((r for start, r in TEXT_FORMATS.items() if re.match(start, text[:100_000], re.I | re.S)), None)
    reader = reader or (read_sif if is_sif(name, text) else None)
    part = reader(text) if reader else read_delimited(text)
    notes = (
        ()
        if decoded.encoding.startswith(("utf", "ascii"))
        else (f"{name} was read as {decoded.encoding} text. If names look wrong, save it as UTF-8.",)
    )
    return [replace(part, name=name, notes=notes + part.notes)]


def _tidy(text: str) -> str:
    """One kind of line end, one spelling of each accent, and no code fence or padding."""
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text or "\u00a0" in text:
        text = text.replace("\0", "").replace("\u00a0", " ")
    if text.startswith("```"):
        text = re.sub(r"(?m)^```\w*$", "", text)
    return unicodedata.normalize("NFC", text.removeprefix("\ufeff"))
