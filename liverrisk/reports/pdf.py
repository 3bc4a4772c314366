"""The page that every PDF starts from. Text is drawn as it is, never read as markup."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib
from fpdf import FPDF

_FONTS = Path(matplotlib.get_data_path()) / "fonts" / "ttf"


class Page(FPDF):
    def __init__(self, *, simulated: bool, margin_mm: float) -> None:
        super().__init__(format="A4")
        self.add_font("text", "", _FONTS / "DejaVuSans.ttf")
        self.add_font("text", "B", _FONTS / "DejaVuSans-Bold.ttf")
        self.set_margin(margin_mm)
        self.add_page()
        if simulated:
            self.paragraph("SIMULATED DATA, from the demo clinic", 9, bold=True)

    def paragraph(
        self, text: str, points: float, *, bold: bool = False, after_mm: float = 0.8
    ) -> None:
        self.set_font("text", "B" if bold else "", points)
        self.multi_cell(
            0, points * 0.47, self._drawable(text), align="L", new_x="LMARGIN", new_y="NEXT"
        )
        self.ln(after_mm)

    def grid(self, rows: Sequence[Mapping[str, str]], points: float) -> None:
        """A table whose header is the rows' keys."""
        self.set_font("text", "", points)
        cells = [list(rows[0]), *(list(map(self._drawable, row.values())) for row in rows)]
        with self.table(
            cells, line_height=points * 0.55, text_align="LEFT", borders_layout="HORIZONTAL_LINES"
        ):
            pass
        self.ln(2)

    def _drawable(self, text: str) -> str:
        """A letter that the font lacks would otherwise vanish without a trace."""
        letters = self.current_font.cmap  # type: ignore[union-attr]
        return "".join(each if each == "\n" or ord(each) in letters else "□" for each in text)

    def to_bytes(self) -> bytes:
        return bytes(self.output())
