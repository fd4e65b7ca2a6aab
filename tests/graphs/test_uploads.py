import os
import time

import pytest

from explorer.errors import Refusal
from explorer.graphs import readers, uploads

FILES = [("edges.csv", b"source,target\na,b\nb,c\n")]


def test_files_are_read_in_another_process():
    assert uploads.build(*uploads.read(FILES)).ids.tolist() == ["a", "b", "c"]
    assert uploads.capped(os.getpid) != os.getpid()
    with pytest.raises(readers.UnclearShape) as refusal:
        uploads.read([("sizes.csv", b"length,width\n1.5,2.5\n3.5,4.5\n")])
    assert refusal.value.first_rows[0] == ("length", "width")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("work", "limit", "cause"),
    [
        ((os._exit, 1), {}, "stopped the program"),
        ((time.sleep, 60), {"READ_SECONDS": "1"}, "over 1 s"),
        ((lambda: [b"x" * 500 * 2**20, time.sleep(60)],), {"READ_MB": "450"}, "over 450 MB"),
    ],
)
def test_a_reader_that_dies_or_passes_a_limit_costs_only_that_file(monkeypatch, work, limit, cause):
    with monkeypatch.context() as patch, pytest.raises(Refusal, match=cause):
        for name, value in limit.items():
            patch.setenv(f"GNN_EXPLORER_MAX_{name}", value)
        uploads.capped(*work)
    assert len(uploads.read(FILES)[0].edges) == 2
