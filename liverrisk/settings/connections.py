"""The settings that connect LiverRisk to scanners, laboratories, a PACS and a scoring cluster."""

import re
from datetime import time
from enum import StrEnum
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    field_validator,
    model_validator,
)

from liverrisk.settings.section import LOCAL_HOSTS, Place, WithCertificate

OWN_AE_TITLE = "LIVERRISK"
Network = IPv4Network | IPv6Network


def _networks(given: object) -> list[Network]:
    """Read an IP address or a range such as 10.1.2.0/24, or a list of them."""
    try:
        networks = [ip_network(str(each).strip()) for each in _as_list(given)]
    except ValueError:
        raise ValueError("give an IP address, or a range such as 10.1.2.0/24") from None
    if not networks or any(each.prefixlen == 0 or each[0].is_unspecified for each in networks):
        raise ValueError("name the senders' own addresses")
    return networks


def _as_list(given: object) -> list[object]:
    return given if isinstance(given, list) else [given]


def _ae_title(given: str) -> str:
    if not re.fullmatch(r"[ -\[\]-~]{1,16}", title := given.strip()):
        raise ValueError("an AE title has 1 to 16 plain characters, and no backslash")
    return title


def _existing(path: Place) -> Place:
    if not path.is_file():
        raise ValueError("that file does not exist")
    return path


_Networks = Annotated[tuple[Network, ...], BeforeValidator(_networks)]
_AeTitle = Annotated[str, AfterValidator(_ae_title)]
_Port = Annotated[int, Field(ge=1, le=65535)]


class WithTls(WithCertificate, frozen=True):
    """A connection's TLS files. `authority` is what the other side's certificate must come from."""

    authority: Annotated[Place, AfterValidator(_existing)] | None = None


class Listening(WithTls, frozen=True):
    """What the two feeds share. The limits on rate and connections are for each address."""

    host: str | None = None
    """The address to listen on, if it is not the dashboard's."""
    port: _Port
    max_mb: float = Field(gt=0)
    max_per_second: float = Field(default=200, gt=0)
    max_connections: int = Field(default=8, ge=1, le=100)

    @property
    def max_bytes(self) -> int:
        return int(self.max_mb * 1e6)

    @model_validator(mode="after")
    def _authority_needs_tls(self) -> Self:
        if self.authority and not self.certificate:
            raise ValueError("checking senders' certificates needs a certificate and key too")
        return self


class DicomFeed(Listening, frozen=True):
    """The `[dicom]` settings: the storage service that scanners send to."""

    port: _Port = 11112
    ae_title: _AeTitle = OWN_AE_TITLE
    senders: dict[_AeTitle, _Networks] = Field(default_factory=dict)
    max_mb: float = Field(default=500, gt=0, le=2500)
    quiet_seconds: float = Field(default=30, ge=0, le=3600)
    """A study is imported once nothing more of it has come for this long."""


class Hl7Feed(Listening, frozen=True):
    """The `[hl7]` settings: the MLLP listener that laboratories and other systems send to."""

    port: _Port = 2575
    senders: _Networks
    max_mb: float = Field(default=20, gt=0, le=100)


class PacsProtocol(StrEnum):
    """How studies are fetched. The first two find them by C-FIND."""

    C_GET = "c-get"
    C_MOVE = "c-move"
    DICOMWEB = "dicomweb"

    @property
    def label(self) -> str:
        return "DICOMweb" if self is PacsProtocol.DICOMWEB else self.upper()


class Pacs(WithTls, frozen=True):
    """The `[pacs]` settings: a `url` for DICOMweb, or else a `host`, `port` and `ae_title`."""

    protocol: PacsProtocol
    host: str = ""
    port: _Port = 104
    ae_title: _AeTitle | None = None
    tls: bool = False
    url: str = ""
    user: str | None = None
    password: SecretStr | None = None
    token: SecretStr | None = None
    timeout_seconds: float = Field(default=60, gt=0, le=3600)
    nightly: bool = True
    nightly_at: time = time(2)
    recent_days: int = Field(default=30, ge=0, le=3660)
    """Studies from this many days are fetched each night, and keep their original files."""

    @property
    def uses_tls(self) -> bool:
        return self.tls or bool(self.authority or self.certificate)

    @model_validator(mode="before")
    @classmethod
    def _with_protocol(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        usual = PacsProtocol.DICOMWEB if "url" in given else PacsProtocol.C_GET
        return given | {"protocol": str(given.get("protocol", usual)).strip().lower()}

    @field_validator("nightly_at", mode="before")
    @classmethod
    def _with_two_digit_hour(cls, given: object) -> object:
        return given.zfill(len("02:00")) if isinstance(given, str) else given

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        has_secret = self.user or self.password or self.token
        if self.nightly_at.tzinfo:
            raise ValueError("nightly_at is in this computer's time, so give it no zone")
        if self.protocol is not PacsProtocol.DICOMWEB:
            if not (self.host and self.ae_title) or self.url or has_secret:
                raise ValueError(
                    f"{self.protocol} takes host, port and ae_title, with no url or user"
                )
            return self
        parts = urlsplit(self.url)
        if parts.scheme not in ("http", "https") or not parts.hostname or self.host:
            raise ValueError("dicomweb takes a url that starts with https://, with no host")
        if parts.username:
            raise ValueError("give user and password as settings, and not in the url")
        if bool(self.user) != bool(self.password) or (self.user and self.token):
            raise ValueError("give user and password, or else a token")
        is_exposed = has_secret and parts.hostname not in LOCAL_HOSTS
        if parts.scheme == "http" and (self.uses_tls or is_exposed):
            raise ValueError("with a password, a token or TLS, the url must start with https://")
        return self


class Cluster(WithTls, frozen=True):
    """The `[scoring]` settings: the Dask scheduler whose workers score ultrasound files."""

    scheduler: str

    @model_validator(mode="after")
    def _is_private(self) -> Self:
        parts = urlsplit(self.scheduler)
        if parts.scheme == "tls" and self.certificate and self.authority:
            return self
        if parts.scheme != "tcp" or parts.hostname not in LOCAL_HOSTS:
            raise ValueError(
                "Dask carries patients' images and runs what it is sent, so give tls://HOST:PORT "
                "with certificate, key and authority. Only tcp://127.0.0.1:PORT needs none"
            )
        return self
