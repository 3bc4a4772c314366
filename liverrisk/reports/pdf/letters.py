"""Letters as one PDF, each on a new page under the clinic's letterhead."""

from collections.abc import Sequence

from liverrisk.records.policy import Policy
from liverrisk.reports.pdf.page import Page


def letters_pdf(
    letters: Sequence[str], policy: Policy, *, simulated: bool, running_titles: Sequence[str] = ()
) -> bytes:
    """A PDF of these letters, each as `letter_text` gives it.

    `running_titles` has, for each letter, what heads its later pages.
    """
    page = Page(policy, simulated=simulated, margin_mm=25)
    for number, letter in enumerate(letters):
        if number:
            page.running_title = ""
            page.next_page()
        page.running_title = running_titles[number] if running_titles else ""
        page.paragraph(policy.clinic_name or "Liver clinic", 15, bold=True)
        page.paragraph(policy.clinic_contact, 10, after_mm=12)
        address_lines = letter.partition("\n\n")[0].count("\n") + 1
        for place, line in enumerate(letter.splitlines()):
            page.paragraph(line, 11, after_mm=0, keeps_left=place < address_lines)
    return page.to_bytes()
