"""python -m benchmarks.risk_accuracy COHORTS: the figures in docs/risk-evidence.md."""

import sys
from pathlib import Path

import numpy as np

from benchmarks import cohorts
from benchmarks.simulated import cohort
from liverrisk.records.arrays import Floats
from liverrisk.reports.risk_card import measures
from liverrisk.risk.fusion import Fusion
from liverrisk.risk.landmarks import Landmarks, at_years
from liverrisk.risk.performance import evaluate
from liverrisk.risk.validation import out_of_fold
from liverrisk.stats.prediction import Outcomes


def report(
    title: str, data: Landmarks, risks: dict[str, Floats], truth: Floats | None = None
) -> None:
    print(f"\n{title}: {data.patients} patients, {data.patients_with()} events in five years")
    for row in measures(evaluate(risks, data, [3, 5])):
        print("  " + " | ".join(row.values()))
    if truth is not None:
        print(
            "  True model's C:",
            measures(evaluate({"fused": truth}, data, [3, 5]))[0]["Harrell's C"],
        )


folder = Path(sys.argv[1])
for title, data in {
    "pbc": cohorts.pbc(folder),
    "pbcseq, baseline values": cohorts.pbc_visits(folder, updated=False),
    "pbcseq, landmarks": cohorts.pbc_visits(folder, updated=True),
    "reveal_hbv": cohorts.reveal_hbv(folder),
}.items():
    report(title, data, out_of_fold(data))
external = cohorts.pbc3(folder)
report(
    "pbc3, from pbc",
    external,
    Fusion.fit(cohorts.pbc(folder, cohorts.MAYO[:3])).risk(external.predictors),
)

for linear in (True, False):
    data, truth = cohort(6000, linear=linear)
    report(f"Simulated, linear={linear}", data, out_of_fold(data), truth)
    fresh = cohort(30_000, 99, linear=linear)[0]
    outcomes = Outcomes(fresh.years, fresh.event, fresh.patient)
    fits = (Fusion.fit(cohort(6000, seed, linear=linear)[0], intervals=False) for seed in range(6))
    slopes = [
        outcomes.calibration_slope(at_years(each.risk(fresh.predictors)["fused"], 3), 3)[0]
        for each in fits
    ]
    print("  Slopes of six such models on new patients:", np.round(slopes, 2))

fresh, truth = cohort(500, seed=999)
for patients in (350, 1000, 3000):
    behind, covered, events = [], [], []
    for seed in range(10):
        data = cohort(patients, seed)[0]
        models = evaluate(out_of_fold(data), data, [3, 5]).models
        cox, forest, fused = (each.c_index.value for each in models.values() if each.c_index)
        low, high = Fusion.fit(data).interval(fresh.predictors)
        behind.append(max(cox, forest) - fused)
        covered.append(at_years((low <= truth) & (truth <= high), 3).mean())
        events.append(data.patients_with())
    print(
        f"\nTen cohorts with about {np.mean(events):.0f} events: the fusion is behind its better "
        f"part by {np.mean(behind):.4f} on average and {max(behind):.4f} at most; intervals hold "
        f"{np.mean(covered):.0%} of true three-year risks"
    )
