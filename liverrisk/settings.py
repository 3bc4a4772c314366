"""The settings file, where things are, and the limits on what is read."""

import hashlib
import os
import tomllib
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

from platformdirs import user_config_path, user_data_path
from pydantic import (
    AfterValidator,
    BaseModel,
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

SETTINGS_VARIABLE = "LIVERRISK_SETTINGS"
REGISTRY_VARIABLE = "LIVERRISK_DB"
INBOX_VARIABLE = "LIVERRISK_INBOX"
LOCAL_HOSTS = ("127.0.0.1", "localhost")

MAX_FILE_BYTES = 2_500_000_000
MAX_TABLE_BYTES = 300_000_000
MAX_TABLE_ROWS = 3_000_000
MAX_TABLE_COLUMNS = 1_000
MAX_MESSAGE_BYTES = 100_000_000
MAX_FRAME_PIXELS = 25_000_000
MAX_FRAMES = 10_000
MAX_CT_SIDE_PX = 1_024
MAX_CT_SLICES = 6_000
MAX_CT_VOXELS = 320_000_000
MAX_ARCHIVE_FILES = 100_000
MAX_ARCHIVE_BYTES = 20_000_000_000
MAX_ARCHIVE_EXPANSION = 200


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    return Path(str(info.context), path.expanduser()).resolve()


_Place = Annotated[Path, AfterValidator(_beside_the_file)]
_AnyCaseRole = Annotated[Role, BeforeValidator(lambda role: str(role).strip().lower())]


class _Section(BaseModel, frozen=True, extra="forbid"):
    """A misspelt setting is refused, since ignoring it could leave a door open."""


class Backups(_Section, frozen=True):
    folder: _Place | None = None
    every_hours: float = Field(default=24, gt=0, le=24 * 366)
    keep: int = Field(default=7, ge=1)

    def folder_of(self, registry: Path) -> Path:
        """Each registry has its own, so that none deletes another's backups."""
        registry = registry.resolve()
        if self.folder is None:
            return Path(f"{registry}.backups")
        return self.folder / f"{registry.stem}-{hashlib.sha256(bytes(registry)).hexdigest()[:8]}"


class Server(_Section, frozen=True):
    host: str = LOCAL_HOSTS[0]
    port: int = Field(default=8501, ge=1, le=65535)
    certificate: _Place | None = None
    key: _Place | None = None

    @model_validator(mode="after")
    def _both_files(self) -> Self:
        files = (self.certificate, self.key)
        if any(files) and not all(each and each.is_file() for each in files):
            raise ValueError("TLS needs both certificate and key, as files that exist")
        return self


class SignIn(_Section, frozen=True):
    url: str
    provider: str
    client_id: str
    client_secret: SecretStr
    claim: str = "email"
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

    @field_validator("users")
    @classmethod
    def _once_each(cls, users: dict[str, Role]) -> dict[str, Role]:
        listed = {user.strip().lower(): role for user, role in users.items()}
        if len(listed) < len(users):
            raise ValueError("someone is listed twice")
        return listed


class Settings(_Section, frozen=True):
    registry: _Place | None = None
    inbox: _Place | None = None
    backups: Backups = Backups()
    server: Server = Server()
    sign_in: SignIn | None = None

    def check_exposure(self, address: str | None, *, has_tls: bool) -> None:
        if address in LOCAL_HOSTS or (self.sign_in and has_tls):
            return
        lacks = "a TLS certificate" if self.sign_in else "sign-in and a TLS certificate"
        raise RefusedError(
            f"Without {lacks}, LiverRisk listens only on {' or '.join(LOCAL_HOSTS)}, not on "
            f"{address or 'every address'}. Settings go in {settings_path()}."
        )


def settings_path() -> Path:
    default = user_config_path("liverrisk", appauthor=False) / "settings.toml"
    return Path(os.environ.get(SETTINGS_VARIABLE) or default)


def load() -> Settings:
    path = settings_path()
    if not (path.exists() or os.environ.get(SETTINGS_VARIABLE)):
        return Settings()
    try:
        given = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return Settings.model_validate(given, context=path.absolute().parent)
    except ValidationError as error:
        # Without the values, one of which is a secret.
        problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        raise RefusedError(f"{path} has a mistake. {'; '.join(problems)}.") from None
    except (OSError, ValueError) as error:
        raise RefusedError(f"{path} cannot be read as settings: {error}") from None


def shipped(name: str) -> Path:
    """A top-level file of the project: from the checkout if this is one, else from the wheel."""
    package = Path(__file__).resolve().parent
    in_wheel = package / "shipped"
    return (in_wheel if in_wheel.exists() else package.parent) / name


def registry_path() -> Path:
    if named := os.environ.get(REGISTRY_VARIABLE):
        return Path(named)
    chosen = load().registry
    if chosen and not chosen.parent.is_dir():
        raise RefusedError(f"The registry's folder {chosen.parent} is missing. Is its disk there?")
    return chosen or _data_folder() / "registry.duckdb"


def inbox_path() -> Path | None:
    named = os.environ.get(INBOX_VARIABLE)
    folder = Path(named).resolve() if named else load().inbox
    if folder and not folder.is_dir():
        raise RefusedError(f"The inbox {folder} is not a folder.")
    return folder


def demo_path() -> Path:
    return _data_folder() / "demo.duckdb"


def _data_folder() -> Path:
    return user_data_path("liverrisk", appauthor=False)
