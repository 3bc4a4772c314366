"""`liverrisk train`: fit and validate a model on the registry."""

from datetime import date
from typing import Any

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
from liverrisk.commands.model import candidate_document
from liverrisk.records.errors import RefusedError
from liverrisk.reports import terminal

train = typer.Typer(help="Fit and validate a model on the registry.", no_args_is_help=True)


@train.command("risk")
def train_risk(
    db: Db = None, activate: Activate = False, by: By = None, as_json: AsJson = False
) -> None:
    """Fit Cox models and survival forests for HCC, fuse them, and validate them by patient."""
    from liverrisk.workflows import risk_training

    check_activation(activate, by)
    with refusals(as_json), existing(db) as registry, progress_bars() as progress:
        model_id, card = risk_training.train_risk(registry, operator(by), date.today(), progress)
        document = candidate_document(registry, model_id, card, by if activate else None)
    finish(
        document, as_json, terminal.training_text, incomplete=activate and not document["activated"]
    )


@train.command("steatosis", help="Fit steatosis to this registry's biopsies and CAP.")
@train.command(
    "fibrosis", help="Fit a stage to biopsies and stiffness, and smooth or rough to readings."
)
@train.command("views", help="Fit viewpoints to those that people have set.")
def train_head(
    context: typer.Context,
    db: Db = None,
    activate: Activate = False,
    by: By = None,
    as_json: AsJson = False,
) -> None:
    from liverrisk.ultrasound.heads import Task
    from liverrisk.workflows import head_training
    from liverrisk.workflows.documents import head_document

    check_activation(activate, by)
    task = Task(str(context.info_name))
    with refusals(as_json), existing(db) as registry, progress_bars() as progress:

        def trained(task: Task) -> dict[str, Any]:
            model_id, card = head_training.train(
                registry, operator(by), task, date.today(), progress
            )
            if activated := activate and not card.objections:
                head_training.activate(registry, operator(by), task, model_id)
            return {**head_document(model_id, card), "activated": activated}

        document = trained(task)
        if task is Task.FIBROSIS:
            try:
                document["contour"] = trained(Task.CONTOUR)
            except RefusedError as error:
                document |= {"contour": None, "contour_reason": str(error)}
    finish(document, as_json, terminal.head_text, incomplete=activate and not document["activated"])


@train.command("lirads")
def train_lirads(
    db: Db = None, activate: Activate = False, by: By = None, as_json: AsJson = False
) -> None:
    """Fit the LI-RADS assistant to the features that readers confirmed on stored CTs."""
    from liverrisk.workflows import lirads_assistant
    from liverrisk.workflows.documents import assistant_document

    check_activation(activate, by)
    with refusals(as_json), existing(db) as registry:
        model_id, card = lirads_assistant.train(registry, operator(by), date.today())
        if activated := activate and not card.objections:
            lirads_assistant.activate(registry, operator(by), model_id)
    document = {**assistant_document(model_id, card), "activated": activated}
    finish(document, as_json, terminal.assistant_text, incomplete=activate and not activated)
