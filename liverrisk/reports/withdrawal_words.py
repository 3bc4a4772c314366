"""What withdrawing an import does, in the same words for the Imports page and the terminal."""

from liverrisk.records.imports.withdrawal import Effect, Withdrawal

EFFECT_LABELS = {Effect.TAKEN: "Goes", Effect.RESTORED: "Counts again", Effect.KEPT: "Stays"}
_NOUNS = {
    "patients": ("patient", "patients"),
    "details": ("patient detail", "patient details"),
    "labs": ("result", "results"),
    "reports": ("scan report", "scan reports"),
    "biopsies": ("biopsy", "biopsies"),
    "endoscopies": ("endoscopy", "endoscopies"),
    "appointments": ("appointment", "appointments"),
    "outcomes": ("outcome", "outcomes"),
    "diagnoses": ("diagnosis or medicine", "diagnoses or medicines"),
    "actions": ("booking or other action", "bookings or other actions"),
    "images": ("ultrasound image", "ultrasound images"),
    "ct_slices": ("CT or MRI file", "CT or MRI files"),
    "ct_choices": ("CT mask or choice of phases", "CT masks or choices of phases"),
}
_OTHER = ("other record", "other records")


def summary(withdrawal: Withdrawal) -> list[str]:
    """A sentence for each thing that the withdrawal does, most important first."""
    counts = withdrawal.counts
    lines = [f"It takes {_counts_text(counts[Effect.TAKEN])}."]
    if withdrawal.continuations:
        lines.append(
            f"That includes its rows stored later, as {_imports_text(withdrawal.continuations)}."
        )
    if withdrawal.taken_by_hand:
        lines.append(f"Corrections and edits made by hand go too: {withdrawal.taken_by_hand:,}.")
    if counts[Effect.RESTORED]:
        lines.append(
            f"It brings back {_counts_text(counts[Effect.RESTORED])} that it had replaced."
        )
    if counts[Effect.KEPT]:
        holders = (
            f"in {_imports_text(withdrawal.kept_by)}" if withdrawal.kept_by else "entered by hand"
        )
        lines.append(f"It leaves {_counts_text(counts[Effect.KEPT])}, also {holders}.")
    if withdrawal.reopened:
        lines.append(
            f"Rows or files that another import had left open too: {withdrawal.reopened:,}. They "
            "go back to that import, and are stored if their question has been answered."
        )
    if withdrawal.unchecked_imports and counts[Effect.TAKEN]:
        lines.append(
            f"What was repeated by {_imports_text(withdrawal.unchecked_imports)}, from before the "
            "upgrade, is not known. If those files held these records, import them again."
        )
    return lines


def listing_note(withdrawal: Withdrawal) -> str | None:
    """What to say under the list of affected records, or `None` if the list is complete."""
    if withdrawal.lists_all:
        return None
    return "The list is cut short. The counts are complete."


def withdrawal_text(withdrawal: Withdrawal, *, done: bool) -> str:
    """A withdrawal's summary and records, for the terminal. `done` is false on a dry run."""
    lines = [f"Withdrawing import {withdrawal.import_id}:", *summary(withdrawal)]
    for each in withdrawal.records:
        parts = (EFFECT_LABELS[each.effect], each.patient_id, each.date, each.record)
        line = "  " + "  ".join(str(part) for part in parts if part)
        lines.append(f"{line} (by hand)" if each.by_hand else line)
    if note := listing_note(withdrawal):
        lines.append(note)
    ending = f"Import {withdrawal.import_id} is withdrawn." if done else "Nothing was changed."
    return "\n".join([*lines, ending])


def _counts_text(counts: dict[str, int]) -> str:
    """Counts by table as a phrase, such as "2 patients, 1 biopsy"."""
    phrases = []
    for table, count in counts.items():
        one, several = _NOUNS.get(table, _OTHER)
        phrases.append(f"{count:,} {one if count == 1 else several}")
    return ", ".join(phrases) or "nothing"


def _imports_text(import_ids: list[int]) -> str:
    if len(import_ids) == 1:
        return f"import {import_ids[0]}"
    if len(import_ids) > 5:
        return f"{len(import_ids):,} imports between {import_ids[0]} and {import_ids[-1]}"
    return f"imports {', '.join(map(str, import_ids))}"
