"""Users' text, made safe for Markdown."""

import re

from liverrisk.ui.common.wording import as_shown


def plain(text: object) -> str:
    """Escape text so that Markdown shows it as written, on one line.

    Use it for anything that Streamlit would render as Markdown: labels, captions, alerts, tables.
    Dates come out in the clinic's order.
    """
    escaped = re.sub(
        r"([\\`*_\[\]<>#~$|&:@]|^[-+=]|(?<=\d)[.)](?= ))", r"\\\1", " ".join(as_shown(text).split())
    )
    # Links, icons and emoji are found after escapes are undone, so a word joiner breaks them up.
    return re.sub(r"(\\:(?=\S)(?!\d)|\\@|(?i:www))", "\\1\u2060", escaped)
