import pytest
import torch

from explorer.nn.pair_heads import PAIR_HEADS

H = torch.tensor([[1.0, 2.0], [3.0, -1.0], [0.5, 4.0]])
PAIRS = torch.tensor([[0, 1, 2], [1, 0, 1]])


def test_each_head_is_its_equation():
    u, v = H[PAIRS]
    assert PAIR_HEADS["dot"](2, 1, True)(H, PAIRS).flatten().tolist() == [1, 1, -2.5]
    concat, bilinear = (PAIR_HEADS[name](2, 3, True) for name in ("concat", "bilinear"))
    torch.testing.assert_close(concat(H, PAIRS), concat.w(torch.cat([u, v], 1)))
    torch.testing.assert_close(bilinear(H, PAIRS), torch.nn.functional.bilinear(u, v, bilinear.w, bilinear.bias))


@pytest.mark.parametrize("name", PAIR_HEADS)
def test_an_undirected_pair_has_no_order(name):
    head = PAIR_HEADS[name](2, 2, False)
    torch.testing.assert_close(head(H, PAIRS), head(H, PAIRS.flip(0)))


@pytest.mark.parametrize("name", PAIR_HEADS)
def test_one_kind_of_a_pair_is_its_entry_in_the_table(name):
    head, kind = PAIR_HEADS[name](2, 3, True), torch.tensor([2, 0, 1])
    torch.testing.assert_close(head(H, PAIRS, kind)[:, 0], head.table(H, torch.arange(3))[PAIRS[0], kind, PAIRS[1]])
