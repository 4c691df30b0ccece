"""The `[notify]` table. Its URLs hold tokens, so no message here repeats one."""

from pathlib import Path
from typing import Self

from pydantic import SecretStr, field_validator, model_validator

from paperpace.config.secret_file import read_secret
from paperpace.times import parse_duration
from paperpace_strategies.plan.table import SettingsTable

_NEVER = "never"


class NotifySettings(SettingsTable):
    urls: tuple[SecretStr, ...] = ()
    urls_file: Path | None = None
    digest: str = "1d"

    @field_validator("urls", mode="before")
    @classmethod
    def _one_is_a_list(cls, urls: object) -> object:
        return [urls] if isinstance(urls, str) else urls

    @field_validator("digest")
    @classmethod
    def _is_an_interval(cls, text: str) -> str:
        if text != _NEVER and not parse_duration(text):
            raise ValueError(f'expected an interval such as "1d", or "{_NEVER}"')
        return text

    @model_validator(mode="after")
    def _file_has_urls(self) -> Self:
        if self.urls_file and len(self.each_url()) == len(self.urls):
            raise ValueError(f"urls_file {self.urls_file} holds no URL; write one on each line")
        return self

    @property
    def digest_period(self) -> int | None:
        """Milliseconds between digests."""
        return None if self.digest == _NEVER else parse_duration(self.digest)

    def each_url(self) -> list[SecretStr]:
        """`urls`, and then the file's lines but for blank ones and comments."""
        text = read_secret(self.urls_file, "urls_file") if self.urls_file else ""
        lines = [line.strip() for line in text.splitlines()]
        return [*self.urls, *(SecretStr(line) for line in lines if line and line[0] != "#")]
