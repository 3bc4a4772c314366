"""python -m liverrisk.training DATA OUT: rebuild the files in models/, and measure them."""

import json
import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

from liverrisk.ct.version import ASSISTANT_FILE, COUINAUD_FILE, UNET_FILE
from liverrisk.nets.couinaud import CouinaudNet
from liverrisk.nets.inference import tune_for_inference
from liverrisk.nets.resnet import GreyResNet18
from liverrisk.nets.steatosis import SteatosisNet
from liverrisk.nets.unet import CtUNet, LiverUNet
from liverrisk.nets.weights import load_weights, save_weights
from liverrisk.training.ct.couinaud import train_couinaud
from liverrisk.training.ct.evaluate import evaluate_ct
from liverrisk.training.ct.lirads import train_assistant
from liverrisk.training.ct.outline import train_ct_outline
from liverrisk.training.imagenet import load_imagenet_resnet
from liverrisk.training.ultrasound.evaluate import evaluate
from liverrisk.training.ultrasound.fibrosis import fit_reference
from liverrisk.training.ultrasound.malignancy import evaluate_malignancy
from liverrisk.training.ultrasound.outline import train_outline
from liverrisk.training.ultrasound.steatosis import train_steatosis
from liverrisk.training.ultrasound.views import train_views
from liverrisk.ultrasound.scoring import Scorer
from liverrisk.ultrasound.version import ENCODER_FILE, FIBROSIS_FILE, OUTLINE_FILE, VIEWS_FILE


def main(
    data: Annotated[Path, typer.Argument(exists=True, help="Holds ultrasound/, dicom/ and ct/.")],
    out: Annotated[Path, typer.Argument(help="Networks that are already here are kept.")],
    ultrasound: bool = True,
    ct: bool = True,
) -> None:
    """Train the shipped ultrasound and CT models, and write them with their evaluations."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    out.mkdir(parents=True, exist_ok=True)
    if ultrasound:
        _ultrasound(data, out)
    if ct:
        _ct(data, out)


def _ultrasound(data: Path, out: Path) -> None:
    if not (out / OUTLINE_FILE).exists():
        train_outline(data, out / OUTLINE_FILE, out)
    if not (out / ENCODER_FILE).exists():
        load_imagenet_resnet(encoder := GreyResNet18())
        save_weights(encoder, out / ENCODER_FILE)
    # Read back from the files, so that each head is fitted to the features that it will get.
    unet = tune_for_inference(load_weights(LiverUNet(), out / OUTLINE_FILE))
    network = tune_for_inference(SteatosisNet(out / ENCODER_FILE))
    train_views(data, unet, out / VIEWS_FILE)
    figures = {
        "steatosis_byra": train_steatosis(data, unet, network, out),
        "fibrosis_reference_images": fit_reference(data, unet, out / FIBROSIS_FILE),
        "benign_or_malignant_auc": evaluate_malignancy(data, network),
        **evaluate(data, Scorer.from_folder(out)),
    }
    _write_figures(figures, out / "evaluation.json")


def _ct(data: Path, out: Path) -> None:
    if not (out / UNET_FILE).exists():
        train_ct_outline(data, out / UNET_FILE, out)
    if not (out / COUINAUD_FILE).exists():
        train_couinaud(data, out / COUINAUD_FILE, out)
    unet = tune_for_inference(load_weights(CtUNet(), out / UNET_FILE))
    figures = {
        "outlines": evaluate_ct(data, unet, load_weights(CouinaudNet(), out / COUINAUD_FILE)),
        "assistant": train_assistant(data, out / ASSISTANT_FILE),
    }
    _write_figures(figures, out / "ct-evaluation.json")


def _write_figures(figures: Mapping[str, object], path: Path) -> None:
    rounded = json.loads(json.dumps(figures), parse_float=lambda text: round(float(text), 3))
    text = json.dumps(rounded, indent=1, ensure_ascii=False) + "\n"
    path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    typer.run(main)
