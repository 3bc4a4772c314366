"""The archive's figures in words, as its page and `liverrisk fetch` both give them."""

import math


def duration_words(hours: float, hours_a_day: int) -> str:
    """A length of work, with the days that it is spread over if it may not run round the clock."""
    if hours < 1.5:
        minutes = max(math.ceil(60 * hours), 1)
        return f"{minutes} minute{'' if minutes == 1 else 's'}"
    days = math.ceil(hours / hours_a_day)
    return f"{hours:,.0f} hours" + (f", over {days:,} days" if days > 1 else "")


def size_words(size_bytes: float) -> str:
    if size_bytes < 1e9:
        return f"{max(round(size_bytes / 1e6), 1):,} MB"
    return f"{size_bytes / 1e9:,.{1 if size_bytes < 1e10 else 0}f} GB"
