import pytest

from paperpace.health import ErrorKind
from paperpace.status import Condition, State
from paperpace.views.health import LABELS, explanation, headline, outages
from parts.markets import status


@pytest.fixture(scope="module")
def live():
    return status()


@pytest.mark.parametrize("state", [state for state in State if state is not State.FAILED])
@pytest.mark.parametrize("trouble", [{"error": "the disk is full"}, {"overdue": True}])
def test_a_stream_with_an_error_or_a_missed_bar_is_never_simply_live(live, state, trouble):
    troubled = live.model_copy(update={"state": state, **trouble})
    assert LABELS[troubled.condition].tone != "good"
    assert not troubled.is_current
    assert explanation(troubled).endswith(".")


def test_every_condition_has_a_label_in_the_same_order():
    assert [*LABELS] == [*Condition]


def test_an_outage_is_told_once_from_its_first_error_and_other_errors_in_their_own_words(live):
    blocked = {"error": "HTTP 451", "error_kind": ErrorKind.BLOCKED}
    statuses = [
        live,
        live.model_copy(update=blocked | {"error_since": 90_000}),
        live.model_copy(update=blocked | {"error_since": 200_000}),
        live.model_copy(update={"state": State.FAILED, "error": "its prices jumped"}),
    ]
    assert headline(statuses) == "1 of 4 streams is live (1 failed, 2 retrying)"
    assert headline(statuses[1:2]) == "The stream is not live (retrying)"
    assert outages(statuses) == {
        "binance": "binance has been refusing this machine's address since 1970-01-01 00:01 UTC. "
        "It is being retried, for 2 streams. "
        "It may not serve this country; use another exchange, or a proxy."
    }
    assert (explanation(live), explanation(statuses[-1])) == (None, "its prices jumped.")


@pytest.mark.parametrize(
    ("names", "others"),
    [(["auto", "auto_fixed"], ""), (["auto_fixed"], ""), (["gated", "auto"], " auto failed too.")],
)
def test_a_failed_strategy_is_told_with_its_reason_and_without_its_twin(live, names, others):
    broken = {name: live.strategies[name].model_copy(update={"error": "no key"}) for name in names}
    own = live.model_copy(update={"strategies": live.strategies | broken})
    assert headline([live, own]) == "1 of 2 streams is live (1 with a failed strategy)"
    assert explanation(own) == (
        f"Bars are coming, but {names[0]} failed: no key.{others}"
        " Mend that, and restart the daemon."
    )
