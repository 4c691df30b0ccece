"""Every setting of the application. None of them takes exchange credentials."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, HttpUrl, Secret, StringConstraints, field_validator

from paperpace.config.mqtt import MqttSettings
from paperpace.config.notify import NotifySettings
from paperpace.config.urls import ends_at_the_port
from paperpace.stream import Stream
from paperpace.times import parse_duration
from paperpace_strategies.plan.line_up import Plan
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


class StreamsSettings(SettingsTable):
    """Each of the symbols at each of the timeframes, on one exchange."""

    exchange: Name = "binanceusdm"
    symbols: tuple[Name, ...] = Field(default=("ETH/USDT:USDT",), min_length=1)
    timeframes: tuple[Timeframe, ...] = Field(default=("15m",), min_length=1)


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


class Settings(Plan):
    data_dir: Path = Path("data")
    history: Annotated[Name, AfterValidator(_history)] = "0d"
    streams: tuple[StreamsSettings, ...] = Field(default=(StreamsSettings(),), min_length=1)
    exchanges: dict[str, ExchangeSettings] = Field(default_factory=dict)
    http: HttpSettings = HttpSettings()
    mqtt: MqttSettings = MqttSettings()
    notify: NotifySettings = NotifySettings()

    def each_stream(self) -> list[Stream]:
        """The streams in the order given, each once."""
        return list(
            dict.fromkeys(
                Stream(table.exchange, symbol, timeframe)
                for table in self.streams
                for symbol in table.symbols
                for timeframe in table.timeframes
            )
        )
