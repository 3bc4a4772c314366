"""One ultrasound visit's scores by view group, in words, for the patient page and the PDF.

A view group is a set of probe positions that show the same part of the liver.
"""

from dataclasses import dataclass
from datetime import date

import pandas as pd

from liverrisk.records.scans.views import ALL_VIEWS, ViewGroup
from liverrisk.reports.charts.palette import VIEW_STYLES
from liverrisk.ultrasound.heads.linear_model import STAGE_SCORE, HeadTarget
from liverrisk.ultrasound.outliers import outlier_notes
from liverrisk.ultrasound.studies import fibrosis_stage_of, is_like_for_like, view_group_members
from liverrisk.workflows.patient.review import Review
from liverrisk.workflows.patient.score_changes import FEWEST_IMAGES, interval_text, margin_of

_SCORE_TITLES = {
    "steatosis": "Steatosis",
    "fibrosis": "Fibrosis signs",
    STAGE_SCORE: "Fibrosis, clinic's model",
}


@dataclass(frozen=True)
class ScoreCell:
    """One score in the table, as text, with a note such as its previous value."""

    value: str
    """The score, with its interval where that is known."""
    note: str = ""


@dataclass(frozen=True)
class GroupRow:
    """One view group's row in the table: its count of images, and its scores."""

    label: str
    images: int
    scores: list[ScoreCell]

    @property
    def has_too_few(self) -> bool:
        """Whether the group has images, but too few for a repeatable score."""
        return 0 < self.images < FEWEST_IMAGES


@dataclass(frozen=True)
class ViewGroupTable:
    """A visit's scores, with a row for each view group and one for all views together."""

    day: date
    columns: list[str]
    rows: list[GroupRow]
    caption: str


def view_group_table(review: Review, day: date | None = None) -> ViewGroupTable | None:
    """The table for the visit on `day`, or for the last one with a score. `None` if it has none."""
    studies = review.studies
    if day is not None:
        studies = studies[studies["date"] <= pd.Timestamp(day)]
    days = sorted(studies["date"].unique())
    if not days or day not in (None, days[-1].date()):
        return None
    this, previous = (
        studies[studies["date"] == each].set_index("view_group")
        for each in (days[-1], days[-2] if len(days) > 1 else None)
    )

    def cell(group: str, score: str) -> ScoreCell:
        value, before = (table[score].get(group) for table in (this, previous))
        if value is None or pd.isna(value):
            return ScoreCell("–")
        stage = fibrosis_stage_of(this.loc[[group]].iloc[0]) if score == STAGE_SCORE else None
        notes = []
        if pd.notna(before) and (group != ALL_VIEWS or is_like_for_like(studies, score).iloc[-1]):
            notes.append(f"was {before:.2f}")
        measured = len(view_group_members(review.images, score, days[-1]).get(group, []))
        if 0 < measured < this["images"][group]:
            notes.append(f"from {measured} of the images")
        margin = margin_of(review, score, days[-1], group)
        interval = "" if margin is None else f" ({interval_text(value, margin)})"
        text = f"{value:.2f}{interval}"
        return ScoreCell(f"{stage}: {text}" if stage else text, ", ".join(notes))

    scores = [name for name in _SCORE_TITLES if name in studies]
    rows = [
        GroupRow(
            label=VIEW_STYLES[group][0],
            images=int(this["images"].get(group, 0)),
            scores=[cell(group, name) for name in scores],
        )
        for group in (*ViewGroup, ALL_VIEWS)
    ]
    caption = [_standing(review), "Intervals and repeatability are not known yet."]
    if any(review.repeatability.values()):
        caption[-1] = "Brackets are 95% intervals, from repeat acquisitions."
    caption.append("“All views” is the mean of the groups, each weighing the same.")
    if len(days) > 1:
        caption.append(f"“Was” is the visit of {days[-2]:%Y-%m-%d}.")
    if sum(row.images for row in rows[:-1]) > rows[-1].images - int(this["unplaced"].max()):
        caption.append(
            "A subcostal image with the kidney counts in two groups, and once in “All views”."
        )
    if unplaced := int(this["unplaced"].max()):
        count = "1 image" if unplaced == 1 else f"{unplaced} images"
        caption.append(f"“All views” also has {count} of no known view, weighing as one group.")
    caption += outlier_notes(review.images[review.images["date"] == days[-1]])
    columns = ["View group", "Images", *(_SCORE_TITLES[name] for name in scores)]
    return ViewGroupTable(days[-1].date(), columns, rows, " ".join(caption))


def _standing(review: Review) -> str:
    if review.simulated:
        return "All simulated."
    checked = "Only liver/kidney steatosis has biopsies behind it, from one scanner"
    if HeadTarget.STEATOSIS in review.heads:
        checked = "Overall steatosis is validated on this registry"
    if HeadTarget.FIBROSIS in review.heads:
        checked += "; the clinic's fibrosis model is validated on this registry"
    return f"{checked}; all else is measured, not validated."
