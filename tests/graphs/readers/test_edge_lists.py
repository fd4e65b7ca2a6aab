import gzip
import io
import zipfile

import openpyxl
import pytest

CLEAN = "source,target,weight\nZoë,007,1.5\n007,NA,2\nNA,José,1200.5\n7,Zoë,3\n"
EDGES = {"007 Zoë": 1.5, "007 NA": 2, "José NA": 1200.5, "7 Zoë": 3}
SEMICOLONS = CLEAN.replace(",", ";")


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        page = book.create_sheet(name)
        for row in rows:
            page.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


def zipped(text):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        archive.writestr("data/edges.csv", text)
        archive.writestr("data/README.txt", "About")
    return out.getvalue()


SAVED = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", "   "),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"'),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no header": CLEAN.partition("\n")[2],
    "capitals": CLEAN.replace("source,target,weight", "SOURCE,TARGET,WEIGHT"),
    "from and to": CLEAN.replace("source,target,weight", "From,To,Count"),
    "other names": CLEAN.replace("source,target", "giver,taker"),
    "commented header": "# A study\n# " + CLEAN,
    "title": "Who knows whom\n\n" + CLEAN,
    "details": "Exported:,today\nRows:,4\n\n" + CLEAN,
    "separator line": "sep=;\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("\n7,", "\n\n,,\n  \n7,") + ",,\n",
    "totals": CLEAN + "Total,,1207\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "reversed columns": "\n".join(",".join(line.split(",")[::-1]) for line in CLEAN.split()),
    "separate accents": CLEAN.replace("7,Zoë", "7,Zoe\u0308"),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(CLEAN),
    "workbook": workbook(about=[["Notes"]], ties=[["Title"], [], *([None, *r.split(",")] for r in CLEAN.split())]),
}


@pytest.mark.parametrize("way", SAVED)
def test_however_it_is_saved_the_graph_is_the_same(upload, links, way):
    graph = upload(SAVED[way])
    assert links(graph) == EDGES
    assert sorted(graph.ids) == ["007", "7", "José", "NA", "Zoë"]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: "Title\n\n" + text.replace("\n5,", "\n\n5,"),
        lambda text: text.replace(",", ", "),
        lambda text: text.replace(",", " "),
        lambda text: text.replace(",", " ").replace("\n", " \n"),
        lambda text: text.replace(",", "  ").replace("\n", "\n  "),
        lambda text: text.replace("\n250,", "\n# a remark\n250,"),
        lambda text: text.replace("\n250,", '\n"250",').rstrip(),
    ],
)
def test_long_files_read_as_short_ones_do(upload, links, change):
    text = "from,to,weight\n" + "".join(f"{n},0{n},{n + 1}\n" for n in range(300))
    assert links(upload(change(text))) == {" ".join(sorted([f"0{n}", f"{n}"])): n + 1 for n in range(300)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a b", {"a b": None}),
        ("0 1\n1 2\n", {"0 1": None, "1 2": None}),
        ("1 2 5\n2 3 1\n3 1 2\n", {"1 2": 5, "2 3": 1, "1 3": 2}),
        ("a b\nb c 2\nc d", {"a b": 1, "b c": 2, "c d": 1}),
        ("a b 2\nb c\nc d 3", {"a b": 2, "b c": 1, "c d": 3}),
        ("b -> a\nc -> a", {"b a": None, "c a": None}),
        ("Ann Lee - Bo\nBo - Cy", {"Ann Lee Bo": None, "Bo Cy": None}),
        ("1 2 0,5\n2 3 1,5\n", {"1 2": 0.5, "2 3": 1.5}),
        ("1 2\t4\t1167606000\n2 3\t5\t1167606001\n", {"1 2": 4, "2 3": 5}),
        ("1 2 1167606000\n2 3 1167606001\n", {"1 2": None, "2 3": None}),
        ("#cats,#dogs\n#dogs,#pets\n", {"#cats #dogs": None, "#dogs #pets": None}),
        ("#Made\tby hand\n#Nodes: 3\n1 2\n2 3\n", {"1 2": None, "2 3": None}),
        ("0 1 {'weight': 4}\n1 2 {'weight': 2}\n", {"0 1": 4, "1 2": 2}),
        ('"","V1","V2"\n"1",15,1\n"2",22,1\n', {"1 15": None, "1 22": None}),
        ('"a" "b"\n"1" "x" "y"\n"2" "y" "z"\n', {"x y": None, "y z": None}),
        (",0,1\n0,5,6\n1,6,7\n", {"5 6": None, "6 7": None}),
        ("person1,person2\nann,bo\ncy,di\n", {"ann bo": None, "cy di": None}),
        ("n1,n2\nn3,n4\n", {"n1 n2": None, "n3 n4": None}),
        ("u v\nv w\nw u\n", {"u v": None, "v w": None, "u w": None}),
        ("date,caller,callee\n2020-01-01,a,b\n2020-01-02,b,c\n", {"a b": None, "b c": None}),
        ("IdSource,IdTarget\n1,2\n", {"1 2": None}),
        ("source,target\n'=1+1,-1\n", {"-1 =1+1": None}),
        ("% bip unweighted\n1 1\n1 2\n", {"left 1 right 1": None, "left 1 right 2": None}),
    ],
)
def test_lists_as_people_and_programs_write_them(upload, links, text, expected):
    assert links(upload(text)) == expected


@pytest.mark.parametrize(
    ("text", "directed"),
    [
        ("a b\nb c\n", False),
        ("a b\nb a\nb c\nc b\n", False),
        ("a b\nb a\nb c\n", True),
        ("a b 1\nb a 5\n", True),
        ("# Directed graph\n1 2\n", True),
        ("# Undirected graph\n1 2\n2 1\n2 3\n", False),
        ("% asym unweighted\n1 2\n", True),
        ("Source,Target,Type\na,b,Directed\n", True),
        ("Source,Target,Type\na,b,undirected\nb,a,undirected\nb,c,undirected\n", False),
    ],
)
def test_direction(upload, text, directed):
    graph = upload(text)
    assert graph.directed == directed
    assert graph.relations is None


def test_triples_keep_parallel_edges_of_different_relations(upload):
    graph = upload("ann\tlikes\tbo\nann\tpays\tbo\nbo\tlikes\tcy\nann\tlikes\tbo\n")
    assert graph.directed
    triples = zip(graph.ids[graph.edges[0]], graph.relations.text(), graph.ids[graph.edges[1]], strict=True)
    assert list(triples) == [("ann", "likes", "bo"), ("ann", "pays", "bo"), ("bo", "likes", "cy")]


def test_a_workbook_may_hold_both_tables(upload):
    graph = upload(workbook(people=[["id", "class"], [1, "x"], [2, "y"], [3, "x"]], ties=[["from", "to"], [1, 2.0]]))
    assert (graph.ids.tolist(), graph.node_labels.text().tolist()) == (["1", "2", "3"], ["x", "y", "x"])


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("name,a,b,c\na,0,2,0\nb,2,0,1\nc,0,1,0\n", "abc"),
        (",a,b,c\nc,,1,\na,,2,\nb,2,,1\n", "abc"),
        (";A;B;C\na;-;2,0;0\nb;2,0;-;1\nc;0;1;-\n", "abc"),
        (",a,b,c,Total\na,0,2,0,2\nb,2,0,1,3\nc,0,1,0,1\nTotal,2,3,1,6\n", "abc"),
        (",a,b,c\na,0,2,0\nb,0,0,1\nc,0,0,0\n", "abc"),
        ("a,b,c\n0,2,0\n2,0,1\n0,1,0\n", "abc"),
        ("0 2 0\n2 0 1\n0 1 0\n", "012"),
        (",0,1,2\n0,0,2,0\n1,2,0,1\n2,0,1,0\n", "012"),
        ('"a" "b" "c"\n"a" 0 2 0\n"b" 2 0 1\n"c" 0 1 0\n', "abc"),
        ('"","V1","V2","V3"\n"1",0,2,0\n"2",2,0,1\n"3",0,1,0\n', "123"),
        ('"","X1","X2","X3"\n"1",NA,2,0\n"2",2,NA,1\n"3",0,1,NA\n', "123"),
        ('"","a","b","c"\n"1",0,2,0\n"2",2,0,1\n"3",0,1,0\n', "abc"),
    ],
)
def test_matrices(upload, links, text, ids):
    graph = upload(text)
    assert not graph.directed
    assert links(graph) == {f"{ids[0]} {ids[1]}": 2, f"{ids[1]} {ids[2]}": 1}


def test_a_matrix_runs_from_row_to_column(upload, links):
    assert links(upload(",a,b,c\na,0,1,0\nb,0,0,0\nc,1,0,0\n")) == {"a b": None, "c a": None}


def test_a_matrix_of_people_and_events_has_two_node_types(upload, links):
    graph = upload(",fair,ball,tea\nann,1,0,0\nbo,0,1,1\n")
    assert set(links(graph)) == {"ann fair", "ball bo", "bo tea"}
    assert graph.node_types.text().tolist() == ["row"] * 2 + ["column"] * 3
