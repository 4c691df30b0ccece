"""What is told and when, on a clock that the test moves."""

import random

import pytest

from paperpace.clock import Clock
from paperpace.outputs.notify.conclusions import HOLD_BARS
from paperpace.outputs.notify.news import News
from paperpace.outputs.notify.notified import Notified
from paperpace.status import Board
from paperpace.times import DAY
from parts.markets import MINUTE, status
from parts.statuses import changed, with_strategy

ETH = "binance ETH/USDT 1m"
UNREACHABLE = {
    "error": "cannot connect",
    "error_kind": "unreachable",
    "error_since": 1_700_000_000_000,
}
HOUR = 3600


class Operator(Clock):
    """Posts statuses, lets time pass, and reads the messages."""

    def __init__(self):
        self.now, self.notified, self.messages = 1_700_000_000, Notified(), []
        self.restart()

    def wall(self):
        return self.now

    monotonic = wall

    def restart(self, digest_period=None):
        self.notified = Notified.model_validate_json(self.notified.model_dump_json())
        self.board = Board()
        self.news = News(self.notified, self.board, self, digest_period)
        self.board.listeners.append(self.news.see)

    def after(self, seconds, *statuses, **values):
        """The titles of what is told."""
        for each in statuses:
            self.board.post(changed(each, **values))
        found = self.news.take()
        for _ in range(10):
            self.now += seconds / 10
            found += self.news.take()
        self.messages += found
        return [message.title.removeprefix("paperpace: ") for message in found]


@pytest.fixture
def operator():
    return Operator()


@pytest.fixture(scope="module")
def eth():
    return changed(status(), answer="unclear")


def many(model, count, **values):
    return [changed(model, symbol=f"A{number}/USDT", **values) for number in range(count)]


def test_an_outage_of_two_hundred_streams_is_one_message_and_its_end_another(operator, eth):
    fast, slow = many(eth, 100), many(eth, 100, timeframe="1h", period=60 * MINUTE)
    assert operator.after(10, *fast, *slow) == []
    assert operator.after(200, *fast, **UNREACHABLE) == []
    assert operator.after(2, *fast[:50], state="stalled", **UNREACHABLE) == []
    assert operator.after(HOUR, *fast, state="stalled", **UNREACHABLE) == [
        "100 streams on binance stalled"
    ]
    assert operator.messages[-1].body.startswith("binance has been unreachable since 2023-11-14")
    assert operator.messages[-1].body.endswith("It is being retried, for 100 streams.")
    assert operator.after(HOUR, *slow, state="stalled", **UNREACHABLE) == []

    operator.restart()
    assert operator.after(60, *fast, *slow, state="catching_up") == []
    assert operator.after(HOUR, *fast, *slow, state="stalled", **UNREACHABLE) == []

    later = eth.last_bar + 120 * MINUTE
    assert operator.after(60, *fast, last_bar=later) == []
    assert operator.after(HOUR, *slow, last_bar=later) == ["200 streams on binance recovered"]


def test_a_stream_that_never_comes_back_hides_no_later_outage(operator, eth):
    delisted, *rest = many(eth, 3)
    operator.after(10, delisted, *rest)
    assert operator.after(HOUR, delisted, state="stalled") == ["binance A0/USDT 1m stalled"]
    assert operator.after(60, *rest, last_bar=eth.last_bar + MINUTE, state="stalled") == [
        "2 streams on binance stalled"
    ]
    assert operator.after(HOUR, *rest, last_bar=eth.last_bar + 9 * MINUTE) == [
        "2 streams on binance recovered"
    ]
    assert operator.messages[-1].body.endswith("Streams that have not recovered: 1.")

    operator.board.remove(delisted.stream)
    assert operator.after(HOUR) == []
    assert operator.notified.stalls == {}


def test_a_thin_market_is_told_once_unless_it_stays_silent(operator, eth):
    told = []
    for bar in range(0, 200 * MINUTE, 10 * MINUTE):
        told += operator.after(300, eth, last_bar=eth.last_bar + bar)
        told += operator.after(300, eth, last_bar=eth.last_bar + bar, state="stalled")
    assert told == [f"{ETH} stalled", f"{ETH} recovered"]
    assert operator.after(2 * HOUR) == [f"{ETH} stalled"]


def test_an_exchange_that_refuses_from_the_start_is_told(operator, eth):
    empty = changed(status(0, state="warming_up"), **UNREACHABLE)
    assert operator.after(30, empty) == []
    assert operator.after(600) == [f"{ETH} stalled"]
    assert operator.after(10, eth) == [f"{ETH} recovered"]


def test_a_failing_journal_is_one_message_and_not_a_stall(operator, eth):
    for expected in ["the journal cannot be written"], []:
        operator.restart()
        assert operator.after(2, eth) == []
        operator.board.journal_error = "the disk is full"
        assert operator.after(HOUR, eth, state="stalled", error="the disk is full") == expected
    operator.board.journal_error = None
    assert operator.after(60, eth) == ["the journal can be written again"]


def test_a_strategy_that_fails_everywhere_with_its_twin_is_one_line(operator, eth):
    broken = with_strategy(with_strategy(eth, "auto", error="no key"), "auto_fixed", error="no key")
    assert operator.after(10, *many(broken, 30)) == ["the strategy auto failed"]
    assert operator.messages[-1].body == "auto failed on 30 streams on binance: no key"


def test_a_failure_is_told_again_only_after_it_was_mended(operator, eth):
    healthy = many(eth, 30)
    broken = [with_strategy(each, "online", error=f"{each.symbol} {'x' * 900}") for each in healthy]
    assert operator.after(10, *broken) == ["the strategy online failed"]
    assert len(operator.messages[-1].body) < 1024
    assert operator.messages[-1].body.endswith("\nAnd 29 more.")

    operator.restart()
    assert operator.after(60, *healthy, state="catching_up") == []
    assert operator.after(60, *broken) == []
    assert operator.after(60, *healthy) == []
    assert operator.after(10, *broken) == ["the strategy online failed"]

    for expected in [f"{ETH} failed"], []:
        operator.restart()
        assert operator.after(60, eth, state="catching_up") == []
        assert operator.after(60, eth, state="failed", error="it was delisted") == expected


@pytest.mark.parametrize("seed", range(3))
def test_a_conclusion_is_told_when_it_has_held_whatever_the_restarts(operator, eth, seed):
    chance, answers = random.Random(seed), ["unclear"]
    for _ in range(12):
        answers += [chance.choice(["unclear", "frozen"])] * chance.choice([1, 2, 5, 6, 9])
    step, told = HOLD_BARS // 5, "unclear"
    for index, answer in enumerate(answers):
        if chance.random() < 0.2:
            operator.restart()
        titles = operator.after(10, eth, answer=answer, scored=index * step)
        is_news = answer != told and answers[max(index - 5, 0) : index] == [answer] * 5
        assert titles == [f"a new conclusion for {ETH}"] * is_news
        told = answer if is_news else told
    assert operator.messages


def test_a_new_winner_is_a_new_conclusion(operator, eth):
    assert operator.after(10, eth, answer="per_bar", winner="online", scored=0) == []
    assert operator.after(10, eth, answer="per_bar", winner="auto", scored=1) == []
    assert operator.after(10, eth, answer="per_bar", winner="auto", scored=HOLD_BARS) == []
    assert operator.after(10, eth, answer="per_bar", winner="auto", scored=HOLD_BARS + 1) == [
        f"a new conclusion for {ETH}"
    ]


def test_too_good_is_told_at_once_and_only_once_while_it_wavers(operator, eth):
    suspect = changed(eth, answer="suspect", conclusion="Suspect a leak.")
    assert operator.after(10, suspect, state="catching_up") == []
    assert operator.after(10, suspect) == [f"{ETH}: too good to be true"]
    assert operator.messages[-1].body == f"{ETH}: Suspect a leak."
    operator.restart()
    for scored, each in enumerate([suspect, eth] * 3):
        assert operator.after(10, each, scored=scored * HOLD_BARS // 2) == []
    assert operator.after(10, eth, scored=1000) == [f"a new conclusion for {ETH}"]


def test_history_brings_no_conclusion(operator, eth):
    for scored, answer in (0, "unclear"), (1000, "middle"), (2000, "middle"), (3000, "frozen"):
        assert operator.after(10, eth, answer=answer, scored=scored, state="catching_up") == []
    for scored in 3001, 4000:
        assert operator.after(10, eth, answer="frozen", scored=scored) == []


def test_a_digest_of_many_streams_is_brief(operator, eth):
    operator.restart(DAY)
    live = {
        name: {"scored": 1, "log_loss": 0.7, "position": -1, "net_log_return": -0.1}
        for name in eth.asked
    }
    assert operator.after(25 * HOUR, *many(eth, 200, live=live, winner="gated")) == ["digest"]
    first, second, *_, last = lines = operator.messages[-1].body.splitlines()
    assert first == "All 200 streams are live."
    assert second.startswith("binance A0/USDT 1m (live): No clear answer. The forward account ")
    assert second.endswith("of gated is short, at -9.52%.")
    assert last == f"And {202 - len(lines)} more."


def test_a_digest_comes_daily_and_once_after_days_away(operator, eth):
    operator.restart(DAY)
    assert operator.after(23 * HOUR, eth) == []
    operator.restart(DAY)
    assert operator.after(2 * HOUR, eth) == ["digest"]

    operator.now += 5 * 24 * HOUR
    operator.restart(DAY)
    assert operator.after(60, eth, state="catching_up") == []
    stalled = changed(eth, symbol="BTC/USDT", state="stalled")
    operator.board.post(stalled)
    assert operator.after(1, eth) == ["digest"]
    first, second, third = operator.messages[-1].body.splitlines()
    assert first == "1 of 2 streams is live (1 stalled)."
    assert second.startswith("binance BTC/USDT 1m (stalled): ")
    assert third.startswith(f"{ETH} (live): {eth.conclusion}")
    assert "digest" not in operator.after(22 * HOUR)
