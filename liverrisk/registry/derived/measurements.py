"""Store what was measured on ultrasound images."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from duckdb import DuckDBPyConnection

from liverrisk.records.scans.organs import Sighting, Turn, Verdict
from liverrisk.records.scans.ultrasound import LESIONS_JSON, SHAPE_JSON, Measurement
from liverrisk.records.scans.views import Viewpoint
from liverrisk.registry.database import Registry

Judge = Callable[[Sequence[Sighting]], list[Verdict]]

_STORED_AS_THEY_ARE = (
    "reason",
    "steatosis",
    "fibrosis",
    "coarseness",
    "roughness",
    "rough",
    "edge_angle_deg",
    "shows_liver",
    "liver_confidence",
    "doubt",
    "failed",
)
_LISTS = (
    "confidences",
    "embedding",
    "outline_px",
    "surface_profile",
    "shape_features",
    "view_features",
    "texture",
)


def save(
    registry: Registry, sha256: str, panes: list[Measurement], model_version: str, judge: Judge
) -> None:
    """Store what this model version measured on each pane of a file, replacing what it had.

    The file and its neighbours in its series are then judged together, whichever came first.
    """
    previews = [pane.preview_jpeg and registry.files.put_bytes(pane.preview_jpeg) for pane in panes]
    with registry.transaction() as cursor:
        cursor.execute(
            "DELETE FROM measurements WHERE sha256 = ? AND model_version = ?",
            [sha256, model_version],
        )
        for number, (pane, preview) in enumerate(zip(panes, previews, strict=True)):
            shape, label = pane.shape, pane.label
            in_mm = shape if shape and shape.unit == "mm" else None
            values = {
                **{name: getattr(pane, name) for name in _STORED_AS_THEY_ARE},
                # As text, because DuckDB binds a long Python list one slow element at a time.
                **{name: _list_text(getattr(pane, name)) for name in _LISTS},
                "sha256": sha256,
                "pane": number,
                "model_version": model_version,
                "preview": preview,
                "shape": shape and SHAPE_JSON.dump_json(shape).decode(),
                "minor_mm": in_mm and in_mm.minor,
                "min_feret_mm": in_mm and in_mm.min_feret,
                "lesions": LESIONS_JSON.dump_json(pane.lesions).decode() if pane.lesions else None,
                "suggested_viewpoint": _text(pane.suggested_viewpoint),
                "neighbours_viewpoint": _text(pane.neighbours_viewpoint),
                "label": label and label.text,
                "labelled_viewpoint": label and _text(label.viewpoint),
                "is_plane_guessed": label and label.is_plane_guessed,
                "other_organ": label and label.other_organ,
                "series": pane.turn and pane.turn.series,
                "number_in_series": pane.turn and pane.turn.number,
            }
            marks = ", ".join("?" * len(values))
            cursor.execute(
                f"INSERT INTO measurements ({', '.join(values)}) VALUES ({marks})",
                list(values.values()),
            )
        if panes and panes[0].turn:
            _judge_around(cursor, panes[0].turn, model_version, judge)


def _judge_around(cursor: DuckDBPyConnection, turn: Turn, model_version: str, judge: Judge) -> None:
    """Bring up to date the verdicts on the scored images at this turn, and next to it."""
    rows = cursor.execute(
        """SELECT sha256, pane, steatosis IS NOT NULL, doubt, neighbours_viewpoint,
               number_in_series, liver_confidence, coalesce(labelled_viewpoint, suggested_viewpoint)
           FROM measurements
           WHERE series = ? AND abs(number_in_series - ?) <= 2 AND model_version = ?""",
        [*turn, model_version],
    ).fetchall()
    sightings = [
        Sighting(Turn(turn.series, number), confidence, viewpoint and Viewpoint(viewpoint))
        for *_, number, confidence, viewpoint in rows
    ]
    for row, verdict in zip(rows, judge(sightings), strict=True):
        sha256, pane, is_scored, doubt, viewpoint, number = row[:6]
        if is_scored and abs(number - turn.number) <= 1 and verdict != (doubt, viewpoint):
            cursor.execute(
                """UPDATE measurements
                   SET doubt = ?, neighbours_viewpoint = ?, serial = nextval('analysis_serials')
                   WHERE sha256 = ? AND pane = ? AND model_version = ?""",
                [verdict.doubt, _text(verdict.neighbours_viewpoint), sha256, pane, model_version],
            )


def _text(viewpoint: Viewpoint | None) -> str | None:
    return str(viewpoint) if viewpoint else None


def _list_text(values: Any) -> str | None:
    return None if values is None else str(np.asarray(values).tolist())
