"""A few damaged copies of each sample. `python -m benchmarks.fuzz` tries many more."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import fuzz
from explorer.graphs.table_shapes import SHAPES

SAMPLES = fuzz.samples()


@pytest.mark.parametrize("sample", SAMPLES)
@settings(max_examples=8, derandomize=True, deadline=None, database=None)
@given(seed=st.integers(0, 2**32), read_as=st.none() | st.sampled_from(list(SHAPES)))
def test_a_damaged_file_gives_a_sound_graph_or_a_refusal(sample, seed, read_as):
    is_table = sample.endswith(("csv", "txt"))
    fuzz.check(fuzz.damaged(SAMPLES[sample], random.Random(seed)), read_as if is_table else None)


@pytest.mark.parametrize(
    "text",
    [
        "source,target,weight\na,b,٣\nb,c,1\nc,d,2\nd,e,3\n",
        'graph { a [pos="null,2"]; a -- b; c }',
        "source,target,weight\na,b,3e38\na,b,3e38\n",
    ],
)
def test_files_that_once_broke_a_reader(text):
    assert fuzz.check([("file", text.encode())])
