"""Every setting of the application. None of them takes exchange credentials."""

from functools import cache, cached_property
from itertools import product
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, HttpUrl, Secret, StringConstraints, field_validator

from paperpace.config.mqtt import MqttSettings
from paperpace.config.notify import NotifySettings
from paperpace.config.urls import ends_at_the_port
from paperpace.errors import InputError
from paperpace.stream import Stream
from paperpace.times import parse_duration
from paperpace_strategies.plan.line_up import LineUp
from paperpace_strategies.plan.plan import Plan
from paperpace_strategies.plan.table import SettingsTable


def _timeframe(text: str) -> str:
    if not 0 < parse_duration(text) <= parse_duration("1w"):
        raise ValueError("a timeframe runs from 1s to 1w")
    return text


def _history(text: str) -> str:
    if parse_duration(text) > parse_duration("30y"):
        raise ValueError("the most is 30y")
    return text


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Timeframe = Annotated[Name, AfterValidator(_timeframe)]
History = Annotated[Name, AfterValidator(_history)]


class StreamsSettings(SettingsTable):
    """Each of the symbols at each of the timeframes, on one exchange."""

    exchange: Name = "binanceusdm"
    symbols: tuple[Name, ...] = Field(default=("ETH/USDT:USDT",), min_length=1)
    timeframes: tuple[Timeframe, ...] = Field(default=("15m",), min_length=1)
    # These override the general settings of the same names.
    history: History | None = None
    cost_bps: float | None = Field(default=None, ge=0, le=200)
    fee_bps: float | None = Field(default=None, ge=0, le=200)
    allow_short: bool | None = None

    def each_stream(self) -> list[Stream]:
        return [Stream(self.exchange, *pair) for pair in product(self.symbols, self.timeframes)]


class ExchangeSettings(SettingsTable):
    base_url: HttpUrl | None = None
    proxy: Secret[HttpUrl] | None = None
    settle_seconds: float = Field(default=2, ge=0, le=3600)
    patience_seconds: float | None = Field(default=None, ge=0, le=86_400)

    @field_validator("base_url")
    @classmethod
    def _is_an_origin(cls, url: HttpUrl | None) -> HttpUrl | None:
        if url and (url.username or url.password or not ends_at_the_port(url)):
            raise ValueError("give a scheme, host and port only, as in http://127.0.0.1:9000")
        return url

    @field_validator("proxy")
    @classmethod
    def _names_a_proxy(cls, proxy: Secret[HttpUrl] | None) -> Secret[HttpUrl] | None:
        if proxy and not ends_at_the_port(proxy.get_secret_value()):
            raise ValueError("end at the port; in a password, write / ? # as %2F %3F %23")
        return proxy


class HttpSettings(SettingsTable):
    host: Name = "127.0.0.1"
    port: int = Field(default=9464, ge=0, le=65_535)


class _LivePlan(Plan):
    history: History = "0d"
    plug_in_seconds: float = Field(default=30, gt=0, le=86_400)

    def _time_limit(self) -> float:
        return self.plug_in_seconds


class StreamPlan(_LivePlan):
    """All that a stream runs by. Streams that are set alike share one, and so its line-up."""

    def line_up(self) -> LineUp:
        return self._line_up

    @cached_property
    def _line_up(self) -> LineUp:
        return super().line_up()


class Settings(_LivePlan):
    data_dir: Path = Path("data")
    streams: tuple[StreamsSettings, ...] = Field(default=(StreamsSettings(),), min_length=1)
    exchanges: dict[str, ExchangeSettings] = Field(default_factory=dict)
    http: HttpSettings = HttpSettings()
    mqtt: MqttSettings = MqttSettings()
    notify: NotifySettings = NotifySettings()

    def each_stream(self) -> list[Stream]:
        """The streams in the order given, each once."""
        return list(dict.fromkeys(own for table in self.streams for own in table.each_stream()))

    def check_for_daemon(self) -> None:
        if columns := self.columns:
            raise InputError(
                f"a feature reads the column {columns[0]!r}, which only a bar file has; "
                "give it a function, or leave out the strategies that use it"
            )

    def plan(self) -> Plan:
        """Without the other keys, some of which are secrets."""
        return Plan.model_construct(**{key: getattr(self, key) for key in Plan.model_fields})

    def stream_plans(self) -> dict[Stream, StreamPlan]:
        """If several tables name a stream, the keys of the later ones win."""
        overrides: dict[Stream, dict[str, Any]] = {}
        for table in self.streams:
            own = table.model_dump(exclude={"exchange", "symbols", "timeframes"}, exclude_none=True)
            for stream in table.each_stream():
                overrides[stream] = overrides.get(stream, {}) | own
        plan_with = cache(self._stream_plan)
        return {stream: plan_with(**own) for stream, own in overrides.items()}

    def _stream_plan(self, history: str | None = None, **costs: object) -> StreamPlan:
        values = {key: getattr(self, key) for key in StreamPlan.model_fields}
        values["experiment"] = self.experiment.model_copy(update=costs)
        values["history"] = history or self.history
        return StreamPlan.model_construct(**values)
