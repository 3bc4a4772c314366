"""The public cohorts as landmark tables. In PBC the event is death, and transplant competes."""

from pathlib import Path

import numpy as np
import pandas as pd

from liverrisk.risk.landmarks import Landmarks, Predictors

MAYO = ["age", "bili", "albumin", "protime", "edema"]


def pbc(folder: Path, inputs: list[str] = MAYO) -> Landmarks:
    rows = pd.read_csv(folder / "pbc.csv").dropna(subset="protime")
    return _of_pbc(rows, inputs, rows["id"], rows["time"])


def pbc_visits(folder: Path, *, updated: bool) -> Landmarks:
    """Every visit, with its own results or with those from the first."""
    rows = pd.read_csv(folder / "pbcseq.csv").query("futime > day")
    if not updated:
        rows[MAYO] = rows.groupby("id")[MAYO].transform("first")
    rows["age"] += rows["day"] / 365.25
    return _of_pbc(rows, MAYO, rows["id"], rows["futime"] - rows["day"])


def pbc3(folder: Path) -> Landmarks:
    """In the Mayo trial's units. It has no prothrombin time or oedema."""
    rows = pd.read_csv(folder / "pbc3.csv").dropna(subset=["alb", "bili"])
    rows = rows.assign(albumin=rows["alb"] / 10, bili=rows["bili"] / 17.1)
    return _of_pbc(rows, MAYO[:3], rows["ptno"], rows["days"])


def reveal_hbv(folder: Path) -> Landmarks:
    rows = pd.read_csv(folder / "reveal_hbv.csv").query("`hcc.time` > 0")
    return Landmarks(
        Predictors(rows[["HBSAG", "AGE", "alcohol1", "smoke1"]]),
        np.arange(len(rows)),
        rows["hcc.time"].to_numpy() / 365.25,
        np.where(rows["hcc.case"] == 1, 1, 2 * rows["dieall.case"]).astype(int),
    )


def _of_pbc(
    rows: pd.DataFrame, inputs: list[str], patient: pd.Series, days: pd.Series
) -> Landmarks:
    logs = {name: np.log(rows[name]) for name in ("bili", "albumin", "protime") if name in inputs}
    event = rows["status"].map({0: 0, 2: 1, 1: 2}).to_numpy()
    return Landmarks(
        Predictors(rows.assign(**logs)[inputs]), patient.to_numpy(), days.to_numpy() / 365.25, event
    )
