"""python -m benchmarks.ct FOLDER: speed and registration, on one multiphase CT study in DICOM."""

import os
import sys
import tempfile
from datetime import date
from pathlib import Path

import numpy as np
import SimpleITK as sitk
import torch

from benchmarks.common import ACTOR, import_path, peak_mb, seconds
from benchmarks.deformation import deformed, mean_error_mm
from liverrisk.ct.grid import as_image
from liverrisk.ct.network import WINDOW_HU
from liverrisk.ct.registration import register
from liverrisk.ct.segmentation import resample_for_network
from liverrisk.ct.version import UNET_FILE
from liverrisk.intake.images.ct_stacks import stacks_of
from liverrisk.intake.images.slice_dicom import read_slices
from liverrisk.intake.sources import sources_at
from liverrisk.nets.unet import SLAB, CtUNet
from liverrisk.nets.weights import load_weights
from liverrisk.records.scans.arrays import Floats
from liverrisk.records.scans.ct import Analysis, Study
from liverrisk.registry.database import Registry
from liverrisk.settings import shipped
from liverrisk.workflows.ct.analysis import analyse_waiting
from liverrisk.workflows.ct.arrays import get_array
from liverrisk.workflows.ct.series import segmenter
from liverrisk.workflows.ct.slice_runs import run_of_slices
from liverrisk.workflows.patients import add_patient

folder = Path(sys.argv[1])
slices = [each for source in sources_at(folder) for each in read_slices(source)]
with tempfile.TemporaryDirectory() as scratch, Registry(Path(scratch) / "r.duckdb") as registry:
    add_patient(registry, ACTOR, str(slices[0].header.patient_id), {}, date.today())
    done: list[tuple[Study, Analysis]] = []
    taken = seconds(lambda: import_path(registry, folder)) + seconds(
        lambda: done.extend(analyse_waiting(registry))
    )
    analysis = done[0][1]
    print(f"{len(analysis.phases)} phases, from files to signs: {taken:.0f} s, {peak_mb():.0f} MB")
    arrays = {phase: get_array(registry, analysis.arrays[phase]) for phase in analysis.phases}
    liver = get_array(registry, analysis.arrays["labels"]) > 0
    key, named = done[0][0].patient_key, [(e, analysis.arrays[e]) for e in analysis.phases]
    served = seconds(lambda: [run_of_slices(registry, key, *each, 8) for each in named])
    print(f"Another run of slices of every phase: {1000 * served:.0f} ms")

assert analysis.grid
grid, reference = analysis.grid, arrays[analysis.reference]
moved, truth = deformed(as_image(reference, grid))
# The same anatomy with the contrast of another phase, and noise of its own.
paler = np.where(reference > 40, 40 + 0.4 * (reference - 40), reference)
other = as_image(
    (paler + np.random.default_rng(0).normal(0, 10, paler.shape)).astype(np.int16), grid
)
before, after = (
    mean_error_mm(each, truth, liver, grid) for each in (sitk.Transform(), register(moved, other))
)
print(
    f"Registration: from {before:.1f} mm in the liver to {after:.1f}, or {after / before:.2f} of it"
)

(stack,) = (each for each in stacks_of(slices) if each.key == analysis.phases[analysis.reference])
hu, grid = resample_for_network(stack.volume()[0])
hu = np.pad(hu, [(0, 0), *((0, -side % 32) for side in hu.shape[1:])], constant_values=-1000)
plain, results = load_weights(CtUNet(), shipped("models") / UNET_FILE), dict[str, Floats]()


@torch.inference_mode()
def plainly() -> None:
    """Eager float32, every whole slice in turn, with every core."""
    scaled = torch.from_numpy(np.interp(hu, WINDOW_HU, (0, 1)).astype(np.float32))
    slabs = (
        scaled[np.clip(np.add(at, SLAB), 0, len(hu) - 1).tolist()][None] for at in range(len(hu))
    )
    results["plain"] = torch.cat([plain(each).sigmoid() for each in slabs]).transpose(0, 1).numpy()


def as_shipped() -> None:
    results["tuned"] = segmenter().chances(hu, grid.spacing_mm[2])


torch.set_num_threads(os.cpu_count() or 1)
slow, quick = (min(seconds(work) for _ in range(2)) for work in (plainly, as_shipped))
one, two = (each[0] > 0.5 for each in results.values())
print(f"Segmentation: {quick:.1f} s, {slow / quick:.1f} times as fast as running plainly")
print(f"Dice between the two livers: {2 * (one & two).sum() / (one.sum() + two.sum()):.3f}")
