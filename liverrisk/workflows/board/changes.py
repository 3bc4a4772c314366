"""What has changed in a case since the board decided on it."""

from liverrisk.records.facts.board import CaseSheet


def changes_between(seen: CaseSheet, now: CaseSheet) -> dict[str, str]:
    """The parts of a sheet that a decision rests on and that differ, each as it stands now.

    A later lab result leaves a decision standing, unless it is an AFP or moves the first option.
    """
    before, after = _grounds(seen), _grounds(now)
    changes = {name: words for name, words in after.items() if words != before[name]}
    if _findings(seen) != _findings(now):
        lesions = (f"lesion {each.lesion}: {each.size}, {each.category}" for each in now.lesions)
        return {"findings": "; ".join([now.study, *lesions])} | changes
    return changes


def _findings(sheet: CaseSheet) -> tuple[object, ...]:
    return sheet.study, sheet.reading_id, sheet.lesions, sheet.findings


def _grounds(sheet: CaseSheet) -> dict[str, str]:
    return {
        "vital status": "alive" if sheet.alive else "has died",
        "stage": "; ".join([sheet.stage, *sheet.basis]),
        "response": "; ".join(filter(None, [sheet.response, *sheet.lesion_responses])),
        "AFP": "".join(sheet.afp[-1:]),
        "first option": sheet.first_option,
        "fit to the transplant criteria": "; ".join(map(": ".join, sheet.criteria.items())),
        "remnant": sheet.remnant,
    }
