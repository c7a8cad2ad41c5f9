import random

from sourcedesk import VerifierOptions
from sourcedesk.core.trace import Label
from sourcedesk.core.verify.blanks.corrections import likely_corrections
from sourcedesk.core.verify.blanks.network import shipped_weights
from sourcedesk.core.verify.trace_check import prepare
from tests.factories import make_trace
from tests.fakes import HashingEmbedder
from training.blanks import train_blanks

FRUIT = ("apples", "pears", "plums", "figs")


def priced(number):
    """A right answer, a copy with a neighbour's price, and the right price."""
    chance = random.Random(number)
    prices, (asked, other) = chance.sample(range(20, 99), len(FRUIT)), chance.sample(range(len(FRUIT)), 2)
    calls = [{"tool": "get_stock", "output": [{"fruit": f, "price": p} for f, p in zip(FRUIT, prices, strict=True)]}]

    def answer(name, price, label):
        text = f"The price of {FRUIT[asked]} is ${price}."
        return make_trace(id=name, answer=text, tool_calls=calls, labels=[Label(start=0, end=len(text), label=label)])

    right = answer(f"case-{number}", prices[asked], "supported")
    return right, answer(f"case-{number}-fault", prices[other], "contradicted"), str(prices[asked])


def test_the_networks_learn_where_a_value_belongs_and_have_the_shipped_shape(monkeypatch):
    monkeypatch.setattr("training.blanks._EPOCHS", 120)
    weights = train_blanks({"short": [trace for n in range(40) for trace in priced(n)[:2]]}, HashingEmbedder())
    assert {name: w.shape for name, w in weights.items()} == {name: w.shape for name, w in shipped_weights().items()}
    for right, wrong, price in map(priced, range(100, 105)):
        found = (likely_corrections(prepare(t, VerifierOptions()).queries[0], weights) for t in (right, wrong))
        assert [[c.place.value.text for c, chance in each if chance > 0.5] for each in found] == [[], [price]]
