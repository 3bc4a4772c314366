"""python -m liverrisk.training DATA OUT: rebuild the files in models/, and measure them."""

import json
import logging
import os
from pathlib import Path
from typing import Annotated

import typer

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

from liverrisk.nets.unet import LiverUNet
from liverrisk.nets.weights import load_weights
from liverrisk.training.evaluate import evaluate
from liverrisk.training.fibrosis import fit_reference
from liverrisk.training.outline import train_outline
from liverrisk.training.steatosis import train_steatosis
from liverrisk.ultrasound.scoring import Scorer
from liverrisk.ultrasound.version import FIBROSIS_FILE, OUTLINE_FILE


def main(
    data: Annotated[Path, typer.Argument(exists=True, help="Holds ultrasound/ and dicom/.")],
    out: Annotated[Path, typer.Argument(help="A U-Net that is already here is kept.")],
) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    out.mkdir(parents=True, exist_ok=True)
    if not (out / OUTLINE_FILE).exists():
        train_outline(data, out / OUTLINE_FILE, out)
    unet = load_weights(LiverUNet(), out / OUTLINE_FILE)
    figures = {
        "steatosis_byra": train_steatosis(data, unet, out),
        "fibrosis_reference_images": fit_reference(data, unet, out / FIBROSIS_FILE),
        **evaluate(data, Scorer.from_folder(out)),
    }
    rounded = json.loads(json.dumps(figures), parse_float=lambda text: round(float(text), 3))
    text = json.dumps(rounded, indent=1, ensure_ascii=False) + "\n"
    (out / "evaluation.json").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    typer.run(main)
