import re
import threading
from pathlib import Path

import pytest

from paperpace.config.sources import load
from paperpace.errors import InputError

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def file(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "settings.toml").write_bytes(text.encode(encoding))
        return tmp_path / "settings.toml"

    return write


def test_the_defaults():
    settings = load()
    assert settings.each_stream() == [("binanceusdm", "ETH/USDT:USDT", "15m")]
    assert settings.named() == ["fixed", "online", "rolling", "gated", "auto"]
    assert (settings.http.host, settings.http.port) == ("127.0.0.1", 9464)
    assert settings.mqtt.broker is None


def test_the_documented_example_loads(file):
    example = re.search(
        r"```toml\n(.*?)```", (DOCS / "reference/settings.md").read_text(), re.DOTALL
    )[1]
    assert "slow" in load(file(example)).line_up()


def test_flags_override_variables_which_override_the_file(file, monkeypatch):
    path = file('history = "1d"\n[http]\nhost = "::1"\nport = 1\n[experiment]\nwindow = 7')
    monkeypatch.setenv("PAPERPACE_HISTORY", "2d")
    monkeypatch.setenv("PAPERPACE_HTTP__PORT", "2")
    monkeypatch.setenv("PAPERPACE_EXPERIMENT__STRATEGIES", '["online"]')
    monkeypatch.setenv("PAPERPACE_EXPERIMENT__WINDOW", "")

    settings = load(path, flags={"history": "3d", "http": {"port": None}}, add=["gated"])

    assert (settings.history, settings.http.port, settings.http.host) == ("3d", 2, "::1")
    assert list(settings.line_up()) == ["online", "gated", "fixed"]
    assert settings.experiment.window == 7


def test_a_stream_flag_replaces_only_its_own_key_and_repeats_collapse(file):
    path = file('[[streams]]\nexchange = "okx"\nsymbols = ["A/B"]\n' * 2)
    settings = load(path, stream_flags={"exchange": None, "timeframes": ["1m", "1h", "1m"]})
    assert settings.each_stream() == [("okx", "A/B", "1m"), ("okx", "A/B", "1h")]


def test_a_file_saved_on_windows_reads_the_same(file):
    assert load(file('history = "9d"\r\n[http]\r\nport = 1\r\n', "utf-8-sig")).history == "9d"
    with pytest.raises(InputError, match="save it as UTF-8"):
        load(file('history = "9d"', "utf-16"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('histroy = "1y"', "unknown setting 'histroy'; nearest: history"),
        ("[experiment]\nlearning_rat = 1", "nearest: experiment.learning_rate"),
        ("learning_rate = 1", "nearest: .*experiment.learning_rate"),
        ('[[streams]]\nsymbol = "A/B"', "nearest: streams.symbols"),
        ("[exchanges.okx]\nsettle = 1", "nearest: exchanges.okx.settle_seconds"),
        ('[streams]\nexchange = "okx"', r"write \[\[streams\]\]"),
        ('[[streams]]\nsymbols = "A/B"', "streams.symbols = 'A/B': expected a list"),
        ('[[streams]]\ntimeframes = ["1M"]', "months differ in length"),
        ('[[streams]]\ntimeframes = ["15min"]', "'15min': .* as in 15m"),
        ('[[streams]]\ntimeframes = ["2w"]', "from 1s to 1w"),
        ('history = "-1d"', "history = '-1d': expected a whole number"),
        ("[http]\nport = 70000", "http.port = 70000: expected less than or equal to 65535"),
        ('[strategy.x]\npolicy = "roling"', "unknown policy 'roling'; choose from: rolling"),
        ("[strategy.x]\nwindow = 9", r"\[strategy.x\] needs a policy"),
        ('[strategy."a b"]\npolicy = "fixed"', "letters, digits"),
        ('[exchanges.okx]\nbase_url = "http://127.0.0.1/api"', "scheme, host and port only"),
        ('[exchanges.okx]\nproxy = "http://me:12/34@127.0.0.1:1"', "proxy: end at the port"),
        ('[mqtt]\nurl = "http://127.0.0.1"', "expected mqtt://"),
        ('[mqtt]\nprefix = "a/#"', "no [+] or #"),
        ('[mqtt]\nurl = "mqtt://127.0.0.1"\nca_file = "ca.pem"', "mqtts://"),
        ("history = 1y", "not valid TOML: .*line 1"),
        ('history =\N{NO-BREAK SPACE}"1y"', "retype the no-break space"),
        ("\nhistory = \N{LEFT DOUBLE QUOTATION MARK}1y", "retype the left double quotation mark"),
        pytest.param("history = " + "[" * 9999, "not valid TOML", id="deep"),
        pytest.param("history = " + "9" * 9999, "not valid TOML", id="long"),
        pytest.param("#" * 2_000_000, "1 MB at most", id="huge"),
    ],
)
def test_a_mistake_is_named(file, text, message):
    with pytest.raises(InputError, match=message):
        load(file(text))


def test_a_mistyped_variable_is_refused(monkeypatch):
    monkeypatch.setenv("PAPERPACE_MQTT_URL", "mqtt://127.0.0.1")
    with pytest.raises(InputError, match="'PAPERPACE_MQTT_URL'; nearest: PAPERPACE_MQTT__URL"):
        load()


def test_the_variables_that_kubernetes_sets_are_left_alone(monkeypatch):
    defaults = load()
    monkeypatch.setenv("PAPERPACE_PORT", "tcp://127.0.0.1:9464")
    monkeypatch.setenv("PAPERPACE_PORT_9464_TCP_PROTO", "tcp")
    monkeypatch.setenv("PAPERPACE_METRICS_SERVICE_HOST", "127.0.0.1")
    assert load() == defaults


@pytest.mark.parametrize("table", ["", "[[streams]]", "[exchanges.okx]"])
@pytest.mark.parametrize("key", ["apiKey", "api_key", "secret"])
def test_no_setting_takes_exchange_credentials(file, table, key):
    with pytest.raises(InputError, match="takes no credentials"):
        load(file(f'{table}\n{key} = "x"'))


@pytest.mark.parametrize(
    "text",
    [
        'mqtt = "mqtt://me:hunter2@127.0.0.1"',
        '[mqtt]\nurl = "mqtt://me:hunter2@127.0.0.1:port"',
        '[mqtt]\nurl = "mqtt://me:12/hunter2@127.0.0.1"',
        '[mqtt]\nurl = "me:hunter2@127.0.0.1"',
        '[mqtt]\nurl = "mqtt://127.0.0.1"\npassword = "hunter2"',
        '[mqtt]\npasword = "hunter2"',
        "[mqtt]\npassword = hunter2",
        '[exchanges.okx]\nbase_url = "http://me:hunter2@127.0.0.1"',
    ],
)
def test_no_error_repeats_a_password(file, text):
    with pytest.raises(InputError) as caught:
        load(file(text))
    assert "hunter2" not in str(caught.value)


def test_a_password_may_be_in_the_url_or_on_its_own(monkeypatch):
    monkeypatch.setenv("PAPERPACE_MQTT__URL", "mqtts://me:hunter2%2F@[::1]")
    settings = load()
    assert settings.mqtt.broker[:4] == ("::1", 8883, True, "me")
    assert settings.mqtt.broker.password.get_secret_value() == "hunter2/"
    assert "hunter2" not in f"{settings} {settings.mqtt.broker} {settings.model_dump_json()}"

    monkeypatch.setenv("PAPERPACE_MQTT__PASSWORD", "{not json")
    assert load().mqtt.broker.password.get_secret_value() == "{not json"


def test_a_plug_in_that_hangs_while_it_is_made_is_refused_at_the_start(monkeypatch):
    release = threading.Event()
    monkeypatch.setattr("parts.plug_ins.Saves.__init__", lambda _: release.wait() and None)
    flags = {"plug_in_seconds": 0.05, "strategy": {"mine": {"model": "parts.plug_ins:Saves"}}}
    with pytest.raises(InputError, match=r"mine cannot start: making .* no answer within 0\.05 s"):
        load(flags=flags)
    release.set()
