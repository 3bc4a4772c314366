"""`liverrisk model`: list, use, describe and exchange risk models."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from liverrisk.cli import text_output
from liverrisk.cli.common import (
    Activate,
    AsJson,
    By,
    Db,
    check_activation,
    exiting_on_error,
    open_registry,
    operator,
    print_and_exit,
    progress_bars,
)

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
    from liverrisk.workflows.models import catalogue
    from liverrisk.workflows.models.risk_json import listing_document

    with exiting_on_error(as_json), open_registry(db) as registry:
        document = list(
            map(listing_document, reversed(catalogue.list_models(registry, catalogue.RISK_MODEL)))
        )
    print_and_exit(document, as_json, text_output.models_text)


@model.command()
def use(model_id: ModelId, by: Name, db: Db = None, as_json: AsJson = False) -> None:
    """Activate a model that passed."""
    from liverrisk.workflows.models.catalogue import RISK_MODEL, activate, id_in_use

    with exiting_on_error(as_json), open_registry(db) as registry:
        # A script that makes sure of its model has not failed if that is in use already.
        if changed := id_in_use(registry, RISK_MODEL) != model_id:
            activate(registry, operator(by), RISK_MODEL, model_id)
    if not changed:
        text = f"Model {model_id} is in use already. Nothing was changed."
        print_and_exit({"in_use": model_id, "changed": False}, as_json, lambda _: text)
    print_and_exit({"in_use": model_id, "changed": True}, as_json, _in_use_text)


@model.command()
def rollback(by: Name, db: Db = None, as_json: AsJson = False) -> None:
    """Go back to the model that was in use before, or to the published score."""
    from liverrisk.workflows.models.catalogue import RISK_MODEL, activate, previous_id

    with exiting_on_error(as_json), open_registry(db) as registry:
        activate(registry, operator(by), RISK_MODEL, model_id := previous_id(registry, RISK_MODEL))
    print_and_exit({"in_use": model_id}, as_json, _in_use_text)


@model.command()
def card(model_id: ModelId, file: NewFile, db: Db = None, as_json: AsJson = False) -> None:
    """Write a model's card as a PDF."""
    from liverrisk.reports.pdf.model_card import card_pdf
    from liverrisk.workflows.models.catalogue import RISK_MODEL, find
    from liverrisk.workflows.policy import policy_of

    with exiting_on_error(as_json), open_registry(db) as registry:
        stored = find(registry, RISK_MODEL, model_id)
        _write_new(file, card_pdf(model_id, stored.card, stored.activated_by, policy_of(registry)))
    print_and_exit({"file": str(file)}, as_json, lambda _: f"Written to {file}.")


@model.command()
def export(model_id: ModelId, file: NewFile, db: Db = None, as_json: AsJson = False) -> None:
    """Write a model as a file with no patient's row in it, for another clinic."""
    from liverrisk.workflows import access_log
    from liverrisk.workflows.models.risk_models import export_model

    with exiting_on_error(as_json), open_registry(db) as registry:
        data = export_model(registry, model_id)
        access_log.log_export(registry, operator(), f"Risk model {model_id}")
        _write_new(file, data)
    print_and_exit({"file": str(file)}, as_json, lambda _: f"Written to {file}.")


@model.command("import")
def import_model(
    file: Path, db: Db = None, activate: Activate = False, by: By = None, as_json: AsJson = False
) -> None:
    """Validate another clinic's model on this registry, and keep it as a candidate."""
    from liverrisk.risk.model_file import LARGEST_BYTES
    from liverrisk.workflows.models import risk_training

    check_activation(activate, by)
    with (
        exiting_on_error(as_json),
        open_registry(db) as registry,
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
    print_and_exit(
        document,
        as_json,
        text_output.training_text,
        incomplete=activate and not document["activated"],
    )


def candidate_document(
    registry: "Registry", model_id: int, card: "Card", activator: str | None
) -> dict[str, Any]:
    """Describe a new risk model for output, activating it first if `activator` names someone.

    A model that did not pass validation is never activated.
    """
    from liverrisk.workflows.models.catalogue import RISK_MODEL, activate_if_passed
    from liverrisk.workflows.models.risk_json import training_document

    activated = bool(activator) and activate_if_passed(
        registry, operator(activator), RISK_MODEL, model_id
    )
    return {**training_document(model_id, card), "activated": activated}


def _write_new(file: Path, data: bytes) -> None:
    with file.open("xb") as stream:
        stream.write(data)


def _in_use_text(document: dict[str, int | None]) -> str:
    model_id = document["in_use"]
    return f"Model {model_id} is in use." if model_id else "Patients are shown the published aMAP."
