from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from outbound.orders.rules import FreeStock, Lot, Need

skus, batches, quantities = st.sampled_from("PQ"), st.sampled_from(["", "X", "Y"]), st.integers(1, 9)
stocks = st.dictionaries(st.tuples(st.sampled_from("ABCDE"), skus, batches), quantities, max_size=8)
orders = st.lists(st.tuples(st.booleans(), st.lists(st.tuples(skus, batches, quantities), min_size=1, max_size=4)))


def shelves_of(stock):
    return FreeStock([Lot(*key, qty, qty) for key, qty in stock.items()])


@given(stocks, orders)
def test_nothing_is_given_twice_or_to_a_line_that_does_not_want_it(stock, wanted):
    shelves, given_out = shelves_of(stock), Counter()
    for is_whole, lines in wanted:
        needs = [Need(number, *line) for number, line in enumerate(lines)]
        shares = (shelves.ship_whole if is_whole else shelves.pick)(needs)
        taken = Counter()
        for share in shares:
            sku, batch, _qty = lines[share.line_id]
            assert (share.sku, batch in ("", share.batch), share.qty > 0) == (sku, True, True)
            taken[share.container_id, share.sku, share.batch] += share.qty
        for need, (_sku, _batch, qty) in zip(needs, lines, strict=True):
            assert sum(share.qty for share in shares if share.line_id == need.line) == qty - need.qty <= qty
        given_out += taken
        if is_whole:
            containers = {key[0] for key in taken}
            assert taken == {key: qty for key, qty in stock.items() if key[0] in containers}
        else:
            left = Counter(stock) - given_out
            assert not any(
                need.qty and need.sku == key[1] and need.batch in ("", key[2]) for need in needs for key in left
            )
    assert given_out <= Counter(stock)


def test_whole_containers_add_up_exactly_where_the_oldest_would_leave_a_rest():
    shelves = shelves_of({("A", "P", ""): 6, ("B", "P", ""): 7, ("C", "P", ""): 3, ("D", "P", ""): 10})
    assert [share.container_id for share in shelves.ship_whole([Need(1, "P", "", 10)])] == ["B", "C"]


def test_the_search_for_an_exact_set_gives_up_on_a_hopeless_case():
    shelves = shelves_of({(f"C{n:03}", "P", ""): 2 for n in range(500)})
    assert sum(share.qty for share in shelves.ship_whole([Need(1, "P", "", 201)])) == 200
