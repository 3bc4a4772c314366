"""What the sections of the settings file have in common."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ValidationInfo, model_validator

LOCAL_HOSTS = ("127.0.0.1", "localhost")


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    """Resolve a path in the settings, taking a relative one from the settings file's folder."""
    return Path(str(info.context), path.expanduser()).resolve()


Place = Annotated[Path, AfterValidator(_beside_the_file)]


class Section(BaseModel, frozen=True, extra="forbid"):
    """A section of the settings file, which refuses unknown keys.

    Ignoring a misspelt setting could leave a door open.
    """


class WithCertificate(Section, frozen=True):
    """A section in which LiverRisk can be given a TLS certificate of its own."""

    certificate: Place | None = None
    key: Place | None = None

    @model_validator(mode="after")
    def _both_files(self) -> Self:
        files = (self.certificate, self.key)
        if any(files) and not all(each and each.is_file() for each in files):
            raise ValueError("TLS needs both certificate and key, as files that exist")
        return self
