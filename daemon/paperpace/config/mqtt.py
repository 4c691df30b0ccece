"""The `[mqtt]` table. Its URL may hold a password, so no message here repeats it."""

from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import unquote

from pydantic import AnyUrl, Field, Secret, SecretStr, field_validator, model_validator

from paperpace.config.secret_file import read_secret
from paperpace.config.urls import ends_at_the_port
from paperpace_strategies.plan.table import SettingsTable

EXPECTED_URL = "expected mqtt://HOST:PORT, or mqtts://HOST:PORT for TLS"

_PORTS = {"mqtt": 1883, "mqtts": 8883}


class Broker(NamedTuple):
    host: str
    port: int
    tls: bool
    username: str | None
    password: SecretStr | None


class MqttSettings(SettingsTable):
    url: Secret[AnyUrl] | None = None
    username: str | None = None
    password: SecretStr | None = None
    password_file: Path | None = None
    ca_file: Path | None = None
    prefix: str = Field(default="paperpace", max_length=200)
    home_assistant: bool = False

    @field_validator("url")
    @classmethod
    def _names_a_broker(cls, secret: Secret[AnyUrl] | None) -> Secret[AnyUrl] | None:
        url = secret.get_secret_value() if secret else None
        if url and (url.scheme not in _PORTS or not url.host):
            raise ValueError(EXPECTED_URL)
        if url and not ends_at_the_port(url):
            raise ValueError("nothing may follow the port; put a password in mqtt.password")
        return secret

    @field_validator("prefix")
    @classmethod
    def _is_a_topic(cls, prefix: str) -> str:
        prefix = prefix.rstrip("/")
        if not prefix or prefix[0] == "$" or {"+", "#"} & set(prefix) or not prefix.isprintable():
            raise ValueError("expected a topic with no + or # and no leading $, as in paperpace")
        return prefix

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.password and self.password_file:
            raise ValueError("give a password or a password_file, not both")
        if broker := self.broker:
            if broker.password and not broker.username:
                raise ValueError("a password needs a username")
            if self.ca_file and not broker.tls:
                raise ValueError("ca_file is for TLS, which needs a url that starts with mqtts://")
        return self

    @property
    def broker(self) -> Broker | None:
        """Where to connect and as whom. The separate keys win over the URL's."""
        if self.url is None:
            return None
        url = self.url.get_secret_value()
        return Broker(
            host=str(url.host).strip("[]"),
            port=url.port or _PORTS[url.scheme],
            tls=url.scheme == "mqtts",
            username=self.username or unquote(url.username or "") or None,
            password=self._password() or SecretStr(unquote(url.password or "")) or None,
        )

    def _password(self) -> SecretStr | None:
        if self.password_file is None:
            return self.password
        return SecretStr(read_secret(self.password_file, "password_file"))
