"""The page that every PDF starts from. Text is drawn as it is, never read as markup."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
from fontTools.ttLib import TTFont
from fpdf import FPDF

from liverrisk.records.conventions import Paper
from liverrisk.records.policy import Policy

_MAIN_FONTS = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
_OTHER_FONTS = sorted(Path(__file__).with_name("fonts").glob("*.tt?"))
_FORMATS = {Paper.A4: "A4", Paper.LETTER: "Letter"}
_RIGHT_TO_LEFT = ("R", "AL")
# In such a script, the groups of a phone number or a date would otherwise run from the right too.
_FIGURES = re.compile(r"[+(]?[0-9][0-9 ()./:-]*[0-9]")


class Page(FPDF):
    """A PDF document with its first page begun, in a clinic's paper size and date order.

    It is marked as simulated if its data is.
    """

    def __init__(self, policy: Policy, *, simulated: bool, margin_mm: float) -> None:
        super().__init__(format=_FORMATS[policy.paper])
        self.add_font("text", "", _MAIN_FONTS / "DejaVuSans.ttf")
        self.add_font("text", "B", _MAIN_FONTS / "DejaVuSans-Bold.ttf")
        self.set_margin(margin_mm)
        self._date_order, self._is_simulated = policy.date_order, simulated
        self._other_fonts: list[str] = []
        self.running_title = ""
        """What heads each page that is begun from now on, such as whose it is."""
        self.next_page()

    def header(self) -> None:
        """FPDF calls this as it begins a page, even in the middle of a paragraph."""
        if self.running_title:
            shaping = self.text_shaping
            self.paragraph(self.running_title, 8.5, bold=True, after_mm=2)
            self.text_shaping = shaping

    def next_page(self) -> None:
        """Start a page, marked if its data is simulated."""
        self.add_page()
        if self._is_simulated:
            self.paragraph("SIMULATED DATA, from the demo clinic", 9, bold=True)

    def paragraph(
        self,
        text: str,
        points: float,
        *,
        bold: bool = False,
        after_mm: float = 0.8,
        keeps_left: bool = False,
    ) -> None:
        """Write wrapped text at a font size of `points`, and leave `after_mm` below it.

        A script that reads from the right is set against the right margin, unless it `keeps_left`.
        """
        self.set_font("text", "B" if bold else "", points)
        text = self._drawable(text)
        self.set_text_shaping(_needs_shaping(text))
        align = "R" if _reads_from_right(text) and not keeps_left else "L"
        self.multi_cell(0, points * 0.47, text, align=align, new_x="LMARGIN", new_y="NEXT")
        self.ln(after_mm)

    def grid(self, rows: Sequence[Mapping[str, str]], points: float) -> None:
        """Write a table whose header is the rows' keys, at a font size of `points`."""
        self.set_font("text", "", points)
        cells = [list(rows[0]), *(list(map(self._drawable, row.values())) for row in rows)]
        self.set_text_shaping(any(_needs_shaping(cell) for row in cells for cell in row))
        with self.table(
            cells, line_height=points * 0.55, text_align="LEFT", borders_layout="HORIZONTAL_LINES"
        ):
            pass
        self.ln(2)

    def _drawable(self, text: str) -> str:
        """The text as it is printed, with a font loaded for each script in it.

        A letter that no font has becomes □, where it would otherwise vanish.
        """
        text = self._date_order.applied_to(text)
        letters = self.current_font.cmap  # type: ignore[union-attr]
        for letter in sorted({each for each in text if each != "\n" and ord(each) not in letters}):
            font = next((each for each in _OTHER_FONTS if ord(letter) in _letters_of(each)), None)
            if font is None:
                text = text.replace(letter, "□")
            elif font.stem not in self._other_fonts:
                self.add_font(font.stem, "", font)
                self._other_fonts.append(font.stem)
                self.set_fallback_fonts(self._other_fonts, exact_match=False)
        if _reads_from_right(text):
            return _FIGURES.sub(
                "\N{LEFT-TO-RIGHT EMBEDDING}\\g<0>\N{POP DIRECTIONAL FORMATTING}", text
            )
        return text

    def _render_styled_text_line(self, *arguments: Any, **keywords: Any) -> Any:
        """Have every line name its font.

        After a line that begins in a fallback font, fpdf2 2.9 is wrong about which font is in
        force, and draws the next line with another font's letters.
        """
        self.current_font_is_set_on_page = False
        return super()._render_styled_text_line(*arguments, **keywords)

    def to_bytes(self) -> bytes:
        """Finish the document, and return the PDF file's bytes."""
        return bytes(self.output())


@cache
def _letters_of(font: Path) -> frozenset[int]:
    with TTFont(font, fontNumber=0, lazy=True) as opened:
        return frozenset(opened.getBestCmap())


def _needs_shaping(text: str) -> bool:
    """Whether some letters join, stack or run from the right. Shaping all text would be slow."""
    return any(
        unicodedata.bidirectional(each) in _RIGHT_TO_LEFT or unicodedata.category(each)[0] == "M"
        for each in set(text)
    )


def _reads_from_right(text: str) -> bool:
    directions = map(unicodedata.bidirectional, text)
    return next((each for each in directions if each in ("L", *_RIGHT_TO_LEFT)), "L") != "L"
