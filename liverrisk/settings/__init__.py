"""The settings file, where things are, and the limits on what is read."""

import hashlib
import os
import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

from platformdirs import user_config_path, user_data_path
from pydantic import (
    BeforeValidator,
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from liverrisk.records.access import Role
from liverrisk.records.errors import RefusedError
from liverrisk.settings.connections import Cluster, DicomFeed, Hl7Feed, Pacs, PacsProtocol
from liverrisk.settings.section import LOCAL_HOSTS, Place, Section, WithCertificate

SETTINGS_VARIABLE = "LIVERRISK_SETTINGS"
REGISTRY_VARIABLE = "LIVERRISK_DB"
INBOX_VARIABLE = "LIVERRISK_INBOX"
TOKEN_VARIABLE = "LIVERRISK_TOKEN"
SHORTEST_TOKEN = 16
_EVERY_ENTRA_TENANT = ("common", "organizations", "consumers")
_GUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)

MAX_FILE_BYTES = 2_500_000_000
MAX_TABLE_BYTES = 300_000_000
MAX_TABLE_ROWS = 3_000_000
MAX_TABLE_COLUMNS = 1_000
MAX_MESSAGE_BYTES = 100_000_000
MAX_DOCUMENT_BYTES = 100_000_000
MAX_DOCUMENT_CHARACTERS = 2_000_000
MAX_PDF_PAGES = 500
MAX_FRAME_PIXELS = 25_000_000
MAX_FRAMES = 10_000
MAX_CT_SIDE_PX = 1_024
MAX_CT_SLICES = 6_000
MAX_CT_VOXELS = 320_000_000
MAX_ARCHIVE_FILES = 100_000
MAX_ARCHIVE_BYTES = 20_000_000_000
MAX_ARCHIVE_EXPANSION = 200


_AnyCaseRole = Annotated[Role, BeforeValidator(lambda role: str(role).strip().lower())]


class Backups(Section, frozen=True):
    """The `[backups]` settings: where backups go, how often, and how many are kept."""

    folder: Place | None = None
    every_hours: float = Field(default=24, gt=0, le=24 * 366)
    keep: int = Field(default=7, ge=1)

    def folder_of(self, registry: Path) -> Path:
        """The backup folder of the registry at that path: beside it, or within `folder` if set.

        Each registry has its own, so that none deletes another's backups.
        """
        registry = registry.resolve()
        if self.folder is None:
            return Path(f"{registry}.backups")
        return self.folder / f"{registry.stem}-{hashlib.sha256(bytes(registry)).hexdigest()[:8]}"


class Server(WithCertificate, frozen=True):
    """The `[server]` settings: the address to listen on, TLS files, and a fixed access token."""

    host: str = LOCAL_HOSTS[0]
    port: int = Field(default=8501, ge=1, le=65535)
    token: SecretStr | None = None


class SignIn(Section, frozen=True):
    """The `[sign_in]` settings: the OpenID Connect provider, and who is let in with what role.

    `url` is the dashboard's own address. `users` is keyed by the value of the identity claim that
    `claim` names. A sign-in ends after `idle_minutes` without use.
    """

    url: str
    provider: str
    client_id: str
    client_secret: SecretStr
    claim: str = Field(default="sub", min_length=1)
    scopes: tuple[str, ...] = ("openid", "profile", "email")
    idle_minutes: float = Field(default=30, gt=0, le=24 * 60)
    users: dict[str, _AnyCaseRole] = Field(min_length=1)

    @field_validator("url")
    @classmethod
    def _as_a_browser_spells_it(cls, url: str) -> str:
        parts = urlsplit(url.lower())
        if parts.scheme != "https" or not parts.hostname or parts.path.strip("/"):
            raise ValueError("give https:// and a host name, with no path")
        return f"https://{parts.netloc.removesuffix(':443')}"

    @field_validator("provider")
    @classmethod
    def _over_tls(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme != "https" and parts.hostname not in LOCAL_HOSTS:
            raise ValueError("it must start with https://")
        return url

    @field_validator("provider")
    @classmethod
    def _of_one_tenant(cls, url: str) -> str:
        first_part = urlsplit(url.lower()).path.strip("/").partition("/")[0]
        if first_part in _EVERY_ENTRA_TENANT:
            raise ValueError(
                f"“{first_part}” takes accounts from outside your organisation. Put your Entra ID "
                "directory (tenant) ID in its place"
            )
        return url

    @field_validator("scopes", mode="before")
    @classmethod
    def _with_openid(cls, scopes: object) -> object:
        """Add the `openid` scope if it is missing.

        The scopes may be a list, or one line of words as providers' manuals give them.
        """
        listed = scopes.split() if isinstance(scopes, str) else scopes
        if isinstance(listed, list) and "openid" not in listed:
            return ["openid", *listed]
        return listed

    @field_validator("users")
    @classmethod
    def _once_each(cls, users: dict[str, Role], info: ValidationInfo) -> dict[str, Role]:
        claim = info.data.get("claim", "")
        listed = {user_key(user.strip(), claim): role for user, role in users.items()}
        if len(listed) < len(users):
            raise ValueError("someone is listed twice")
        if "" in listed:
            raise ValueError("an entry names nobody")
        return listed


def user_key(user: str, claim: str) -> str:
    """A user's identifier, normalised for matching against the list of users.

    It is put in lower case, unless it is an opaque `sub` claim: neither an email address nor a
    GUID.
    """
    is_opaque = claim == "sub" and "@" not in user and not _GUID.fullmatch(user)
    # Only ASCII: Unicode would turn the Kelvin sign into a "k", and so one user into another.
    return user if is_opaque else user.encode().lower().decode()


class Settings(Section, frozen=True):
    """Everything in the settings file. Each part has a default, so the file is optional."""

    registry: Place | None = None
    inbox: Place | None = None
    backups: Backups = Backups()
    server: Server = Server()
    sign_in: SignIn | None = None
    dicom: DicomFeed | None = None
    hl7: Hl7Feed | None = None
    pacs: Pacs | None = None
    scoring: Cluster | None = None

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.pacs and self.pacs.protocol is PacsProtocol.C_MOVE and not self.dicom:
            raise ValueError("c-move needs [dicom], where the PACS sends what is asked for")
        ports = [each.port for each in (self.server, self.dicom, self.hl7) if each]
        if len(set(ports)) < len(ports):
            raise ValueError("[server], [dicom] and [hl7] each need a port of their own")
        return self

    def fixed_token(self) -> str | None:
        """The access token set in the environment or the file, or `None` for a new one each start.

        A token that is too short is refused.
        """
        in_file = self.server.token.get_secret_value() if self.server.token else None
        token = os.environ.get(TOKEN_VARIABLE) or in_file
        if token is not None and len(token.strip()) < SHORTEST_TOKEN:
            raise RefusedError(
                f"The token in {TOKEN_VARIABLE} or server.token needs at least {SHORTEST_TOKEN} "
                "characters. Leave it out, and LiverRisk makes one."
            )
        return token and token.strip()

    def check_exposure(self, address: str | None, *, has_tls: bool) -> None:
        """Refuse to listen beyond the local computer without both sign-in and TLS.

        An `address` of `None` means every address.
        """
        if address in LOCAL_HOSTS or (self.sign_in and has_tls):
            return
        lacks = "a TLS certificate" if self.sign_in else "sign-in and a TLS certificate"
        raise RefusedError(
            f"Without {lacks}, LiverRisk listens only on {' or '.join(LOCAL_HOSTS)}, not on "
            f"{address or 'every address'}. Settings go in {settings_path()}."
        )


def settings_path() -> Path:
    """Where the settings file is: `LIVERRISK_SETTINGS`, or else in the user's config folder."""
    default = user_config_path("liverrisk", appauthor=False) / "settings.toml"
    return Path(os.environ.get(SETTINGS_VARIABLE) or default)


def load() -> Settings:
    """Read and validate the settings file, or give the defaults if there is none.

    A file that `LIVERRISK_SETTINGS` names must exist.
    """
    path = settings_path()
    if not (path.exists() or os.environ.get(SETTINGS_VARIABLE)):
        return Settings()
    try:
        given = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return Settings.model_validate(given, context=path.absolute().parent)
    except ValidationError as error:
        # Without the values, one of which is a secret.
        problems = (
            ": ".join(filter(None, (".".join(map(str, each["loc"])), each["msg"]))).replace(
                "Value error, ", ""
            )
            for each in error.errors()
        )
        raise RefusedError(f"{path} has a mistake. {'; '.join(problems)}.") from None
    except (OSError, ValueError) as error:
        raise RefusedError(f"{path} cannot be read as settings: {error}") from None


def as_started() -> Settings:
    """The settings as this process first read them, since a change takes a restart."""
    return _first_read(settings_path())


@cache
def _first_read(_path: Path) -> Settings:
    return load()


def shipped(name: str) -> Path:
    """The path of a top-level file or folder of the project, in the checkout or in the wheel."""
    package = Path(__file__).resolve().parents[1]
    in_wheel = package / "shipped"
    return (in_wheel if in_wheel.exists() else package.parent) / name


def registry_path() -> Path:
    """The registry's path: from `LIVERRISK_DB`, else the settings, else the user's data folder."""
    if named := os.environ.get(REGISTRY_VARIABLE):
        return Path(named)
    chosen = load().registry
    if chosen and not chosen.parent.is_dir():
        raise RefusedError(f"The registry's folder {chosen.parent} is missing. Is its disk there?")
    return chosen or _data_folder() / "registry.duckdb"


def inbox_path() -> Path | None:
    """The folder to watch for files: `LIVERRISK_INBOX`, else the settings' inbox, else `None`."""
    named = os.environ.get(INBOX_VARIABLE)
    folder = Path(named).resolve() if named else load().inbox
    if folder and not folder.is_dir():
        raise RefusedError(f"The inbox {folder} is not a folder.")
    return folder


def demo_path() -> Path:
    """Where the demo's simulated registry is kept by default."""
    return _data_folder() / "demo.duckdb"


def _data_folder() -> Path:
    return user_data_path("liverrisk", appauthor=False)
