"""TLS for the connections, from the files that their settings name."""

import ssl

from liverrisk.settings.connections import WithTls


def for_listening(files: WithTls) -> ssl.SSLContext | None:
    """A listener's TLS, or `None` without a certificate. With an authority, senders need one."""
    if not files.certificate:
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    context.load_cert_chain(files.certificate, files.key, password="")
    if files.authority:
        context.load_verify_locations(files.authority)
        context.verify_mode = ssl.CERT_REQUIRED
    return context


def for_calling(files: WithTls) -> ssl.SSLContext:
    """TLS that checks the other side's certificate and name, and offers ours if there is one."""
    context = ssl.create_default_context(cafile=files.authority)
    if files.certificate:
        context.load_cert_chain(files.certificate, files.key, password="")
    return context
