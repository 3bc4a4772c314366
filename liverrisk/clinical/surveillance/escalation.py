"""When trying a patient again is no longer enough, and a clinician must decide what to do."""

from datetime import date

from liverrisk.clinical.surveillance.steps import Step
from liverrisk.records.facts.actions import Action, ContactOutcome

FAILED_DAYS = 3
"""The number of different days with a failed attempt, after which a step is escalated."""
REPLY_DAYS = 14
"""A letter or message has failed once it has gone this long with no booking."""


def escalation(step: Step, day: date) -> str | None:
    """Why the step is escalated, as a sentence, or `None` if it is not.

    Only attempts since the patient was last spoken to count. A booking that stands ends it.
    """
    if (step.booked and not step.missed(day)) or not step.status(day).needs_action:
        return None
    if refusal := last_refusal(step):
        return f"The patient declined on {refusal.date}: a clinician should talk with them."
    failed_on: set[date] = set()
    for attempt in reversed(step.attempts):
        if attempt.outcome is ContactOutcome.REACHED:
            break
        if _has_failed(attempt, day) and attempt.date >= (step.booked or date.min):
            failed_on.add(attempt.date)
    if len(failed_on) < FAILED_DAYS:
        return None
    return (
        f"Not reached, after attempts on {len(failed_on)} days: check the contact details, and "
        "tell the patient's own doctor."
    )


def last_refusal(step: Step) -> Action | None:
    """The contact at which the patient was last spoken to about this step, if they declined."""
    spoken = (ContactOutcome.REACHED, ContactOutcome.DECLINED)
    last = next((each for each in reversed(step.attempts) if each.outcome in spoken), None)
    return last if last and last.outcome is ContactOutcome.DECLINED else None


def _has_failed(attempt: Action, day: date) -> bool:
    if attempt.outcome is ContactOutcome.SENT:
        return (day - attempt.date).days >= REPLY_DAYS
    return attempt.outcome is not None
