"""Put the record right. Nothing is overwritten: each correction is a new row, with its author."""

from collections.abc import Mapping, Sequence
from datetime import date

import pandas as pd

from liverrisk.records.access import Actor, Role
from liverrisk.records.errors import RefusedError
from liverrisk.records.imports.withdrawal import Withdrawal
from liverrisk.records.scans.organs import Placing, Unplaced
from liverrisk.records.scans.ultrasound import ImageId
from liverrisk.records.scans.views import Viewpoint, ViewSource
from liverrisk.registry.database import Batch, Registry
from liverrisk.registry.facts import change_history, images, loading, writing
from liverrisk.registry.imports.past_imports import listing, single_studies, withdraw
from liverrisk.ultrasound.version import model_version


def required_text(text: str, what: str = "a reason") -> str:
    """Return text that the user must give, stripped, or refuse if it is blank.

    `what` names it in the refusal.
    """
    if not text.strip():
        raise RefusedError(f"Give {what}, for the record.")
    return text.strip()


def remove(
    registry: Registry, actor: Actor, table: str, fact_ids: Sequence[int], reason: str
) -> None:
    """Retract these facts of one table. They stop counting, but stay in the change history."""
    with registry.batch(actor, "Removed") as batch:
        writing.remove(batch, table, fact_ids, required_text(reason))


def sort_images(registry: Registry, actor: Actor, placings: Mapping[int, Placing]) -> None:
    """Record where a person has put each of these ultrasound images, which are given by fact id."""
    if Unplaced.UNSURE in placings.values():
        raise RefusedError("An image cannot be made unsure. Exclude it instead.")
    with registry.batch(actor, "Images sorted") as batch:
        for fact_id, placing in placings.items():
            changes = {
                "viewpoint": str(placing) if isinstance(placing, Viewpoint) else None,
                "view_source": str(ViewSource.PERSON),
                "excluded": placing is Unplaced.EXCLUDED,
            }
            writing.supersede(batch, "images", fact_id, "Image sorted", **changes)


def reject_outline(registry: Registry, actor: Actor, fact_id: int) -> None:
    """Exclude an ultrasound image from the scores, because its liver outline is wrong."""
    with registry.batch(actor, "Outline rejected") as batch:
        writing.supersede(batch, "images", fact_id, "Outline rejected", excluded=True)


def judge_candidates(
    registry: Registry, actor: Actor, patient_id: str, image: ImageId, *, rejected: bool
) -> None:
    """Reject the lesions that the model marked on an ultrasound image, or restore them.

    A rejection is recorded against the present version of the model.
    """
    what = f"Lesion candidates {'rejected' if rejected else 'restored'}"
    version = model_version() if rejected else None
    with registry.batch(actor, what) as batch:
        fact_id = images.standing_id(batch, patient_id, image)
        writing.supersede(batch, "images", fact_id, what, lesions_rejected_in=version)


def confirm_candidates(batch: Batch, patient_id: str, image: ImageId) -> None:
    """Note that the reading which this batch has stored measures all of an image's candidates."""
    writing.supersede(
        batch,
        "images",
        images.standing_id(batch, patient_id, image),
        "Lesion candidates measured",
        lesions_confirmed_in=model_version(),
        lesions_confirmed_by=images.reading_stored_by(batch),
    )


def held_labs(registry: Registry) -> pd.DataFrame:
    """Every lab result that is held as implausible, until a person confirms or removes it."""
    return loading.held_labs(registry)


def confirm_labs(registry: Registry, actor: Actor, fact_ids: Sequence[int]) -> None:
    """Confirm that held lab results are correct, so that they count."""
    with registry.batch(actor, "Held results confirmed") as batch:
        for fact_id in fact_ids:
            writing.supersede(batch, "labs", fact_id, "Confirmed as correct", held_because=None)


def change_history_of(registry: Registry, patient_key: int) -> pd.DataFrame:
    """Everything that was ever recorded about a patient, by whom and when, newest first."""
    return change_history.changes_of_patient(registry, patient_key)


def past_imports(registry: Registry) -> pd.DataFrame:
    """The latest imports, newest first, each with why it was withdrawn if it was."""
    return listing(registry)


def studies_imported(registry: Registry, first_import_id: int) -> dict[int, tuple[str, date]]:
    """The patient's ID and the day, for each import from that one on that is of one study."""
    return single_studies(registry, first_import_id)


def preview_withdrawal(registry: Registry, actor: Actor, import_id: int) -> Withdrawal:
    """What withdrawing the import would do, or the refusal that it would meet."""
    actor.require(Role.CLINICIAN)
    with registry.rehearsal() as batch:
        return withdraw(batch, import_id, "")


def withdraw_import(
    registry: Registry, actor: Actor, import_id: int, reason: str, shown: Withdrawal | None = None
) -> Withdrawal:
    """Withdraw the import. With `shown`, it is refused unless it takes exactly what that did."""
    with registry.batch(actor, f"Import {import_id} withdrawn") as batch:
        done = withdraw(batch, import_id, required_text(reason))
        if shown and shown.digest != done.digest:
            raise RefusedError(
                "What this would take has changed since it was shown, so nothing was withdrawn. "
                "Look at it again, then retry."
            )
    return done
