"""`liverrisk model`: list, use, describe and exchange risk models."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from liverrisk.commands.common import (
    Activate,
    AsJson,
    By,
    Db,
    check_activation,
    existing,
    finish,
    operator,
    progress_bars,
    refusals,
)
from liverrisk.reports import terminal

if TYPE_CHECKING:
    from liverrisk.registry.database import Registry
    from liverrisk.risk.card import Card

model = typer.Typer(help="List, use, describe and exchange HCC risk models.", no_args_is_help=True)

ModelId = Annotated[int, typer.Argument(help="As `model list` prints it.")]
NewFile = Annotated[Path, typer.Argument(help="A file that does not exist yet.")]
Name = Annotated[str, typer.Option("--by", help="Who decides this.")]


@model.command("list")
def list_models(db: Db = None, as_json: AsJson = False) -> None:
    """List the risk models, oldest first."""
    from liverrisk.workflows.risk_documents import listed_model
    from liverrisk.workflows.risk_models import risk_models

    with refusals(as_json), existing(db) as registry:
        document = list(map(listed_model, reversed(risk_models(registry))))
    finish(document, as_json, terminal.models_text)


@model.command()
def use(model_id: ModelId, by: Name, db: Db = None, as_json: AsJson = False) -> None:
    """Activate a model that passed."""
    from liverrisk.workflows.risk_models import activate

    with refusals(as_json), existing(db) as registry:
        activate(registry, operator(by), model_id)
    finish({"in_use": model_id}, as_json, _in_use_text)


@model.command()
def rollback(by: Name, db: Db = None, as_json: AsJson = False) -> None:
    """Go back to the model that was in use before, or to the published score."""
    from liverrisk.workflows.risk_models import activate, previous_model

    with refusals(as_json), existing(db) as registry:
        activate(registry, operator(by), model_id := previous_model(registry))
    finish({"in_use": model_id}, as_json, _in_use_text)


@model.command()
def card(model_id: ModelId, file: NewFile, db: Db = None, as_json: AsJson = False) -> None:
    """Write a model's card as a PDF."""
    from liverrisk.reports.risk_card import card_pdf
    from liverrisk.workflows.risk_models import card_of, stored_model

    with refusals(as_json), existing(db) as registry:
        stored = stored_model(registry, model_id)
        _write_new(file, card_pdf(model_id, card_of(stored), stored.activated_by))
    finish({"file": str(file)}, as_json, lambda _: f"Written to {file}.")


@model.command()
def export(model_id: ModelId, file: NewFile, db: Db = None, as_json: AsJson = False) -> None:
    """Write a model as a file with no patient's row in it, for another clinic."""
    from liverrisk.workflows import access
    from liverrisk.workflows.risk_models import export_model

    with refusals(as_json), existing(db) as registry:
        data = export_model(registry, model_id)
        access.exported(registry, operator(), f"Risk model {model_id}")
        _write_new(file, data)
    finish({"file": str(file)}, as_json, lambda _: f"Written to {file}.")


@model.command("import")
def import_model(
    file: Path, db: Db = None, activate: Activate = False, by: By = None, as_json: AsJson = False
) -> None:
    """Validate another clinic's model on this registry, and keep it as a candidate."""
    from liverrisk.risk.model_file import LARGEST_BYTES
    from liverrisk.workflows import risk_training

    check_activation(activate, by)
    with (
        refusals(as_json),
        existing(db) as registry,
        progress_bars() as progress,
        file.open("rb") as stream,
    ):
        model_id, validated = risk_training.import_model(
            registry,
            operator(by),
            stream.read(LARGEST_BYTES + 1),
            date.today(),
            progress,
        )
        document = candidate_document(registry, model_id, validated, by if activate else None)
    finish(
        document, as_json, terminal.training_text, incomplete=activate and not document["activated"]
    )


def candidate_document(
    registry: "Registry", model_id: int, card: "Card", activator: str | None
) -> dict[str, Any]:
    """It is activated first, if it passes and someone is named."""
    from liverrisk.workflows.risk_documents import training_document
    from liverrisk.workflows.risk_models import activate

    if activated := bool(activator and card.steps):
        activate(registry, operator(activator), model_id)
    return {**training_document(model_id, card), "activated": activated}


def _write_new(file: Path, data: bytes) -> None:
    with file.open("xb") as stream:
        stream.write(data)


def _in_use_text(document: dict[str, int | None]) -> str:
    model_id = document["in_use"]
    return f"Model {model_id} is in use." if model_id else "Patients are shown the published aMAP."
