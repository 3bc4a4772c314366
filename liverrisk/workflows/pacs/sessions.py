"""Reach the PACS that the settings name."""

from liverrisk import settings
from liverrisk.connections.pacs import PacsSession
from liverrisk.records.errors import RefusedError
from liverrisk.settings.connections import Pacs, PacsProtocol


def has_pacs() -> bool:
    return settings.as_started().pacs is not None


def pacs_settings() -> Pacs:
    """The `[pacs]` settings. Refused if there are none."""
    if not (pacs := settings.as_started().pacs):
        raise RefusedError(f"No PACS is set up. Add [pacs] to {settings.settings_path()}.")
    return pacs


def open_session() -> PacsSession:
    """A session with the PACS, to use in a `with` block. Its library is imported only now."""
    if pacs_settings().protocol is PacsProtocol.DICOMWEB:
        from liverrisk.connections.web_pacs import WebPacs

        return WebPacs(pacs_settings())
    from liverrisk.connections.dimse_pacs import DimsePacs

    return DimsePacs(settings.as_started())
