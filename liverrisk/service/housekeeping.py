"""The work that nobody asks for: the inbox, the worklist, scoring, and getting ahead of the pages.

It keeps no queue: an image with no measurement is the work, so it resumes by itself.
"""

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date

from liverrisk.registry.database import Registry
from liverrisk.registry.revision import Scope, revision
from liverrisk.workers.pool import close_idle_workers
from liverrisk.workflows.cohort import baselines, quality
from liverrisk.workflows.ct.review import request_analyses
from liverrisk.workflows.imports.inbox import Inbox
from liverrisk.workflows.models.monitoring import predict_recent_visits
from liverrisk.workflows.models.risk_candidates import EvidenceWatch
from liverrisk.workflows.ultrasound.agreement import agreement
from liverrisk.workflows.ultrasound.cluster import files_at_once
from liverrisk.workflows.ultrasound.scoring import score_waiting
from liverrisk.workflows.ultrasound.separation import separation
from liverrisk.workflows.worklist.entries import refresh
from liverrisk.workflows.worklist.risks import refresh_risks

_COLLECT_SECONDS, _GET_AHEAD_SECONDS, _WORKERS_KEPT_SECONDS = 60, 600, 1800
_IMAGES_PER_WORKER = 10
"""How many are scored in one turn."""

Task = Callable[[Registry, date], object]


@dataclass
class Housekeeping:
    """One registry's chores. `survive` runs one, and gives its result or `None` if it failed."""

    registry: Registry
    inbox: Inbox | None
    evidence: EvidenceWatch
    survive: Callable[[Callable[[], object]], object]
    _done_at: dict[Task, object] = field(default_factory=dict)
    _collected_at: float = field(default_factory=time.monotonic)
    _got_ahead_at: float = field(default_factory=time.monotonic)

    def turn(self) -> bool:
        """Do whatever is due, and return whether images are still waiting to be scored."""
        now, today = time.monotonic(), date.today()
        if now - self._collected_at > _COLLECT_SECONDS:
            gc.collect()  # Finished pages can leave whole uploads in reference cycles.
            self._collected_at = now
        close_idle_workers(_WORKERS_KEPT_SECONDS)
        if inbox := self.inbox:
            self.survive(lambda: inbox.check(now, today))
        self._after_change(refresh, today)
        if self._after_change(_score_some, today, Scope.IMAGE_SCORES):
            return True
        self._after_change(_request_analyses, today, Scope.FACTS)
        self._after_change(predict_recent_visits, today)
        self._after_change(refresh_risks, today)
        self.survive(lambda: self.evidence.check(time.monotonic(), today))
        if now - self._got_ahead_at > _GET_AHEAD_SECONDS:
            self._after_change(_get_ahead, today)
            self._got_ahead_at = now
        return False

    def _after_change(
        self, task: Task, today: date, scope: Scope = Scope.FACTS_AND_SCORES
    ) -> object:
        """Run a task, unless it has succeeded today since the last change to `scope`."""

        def run_if_due() -> object:
            state = (revision(self.registry, scope), today)
            if self._done_at.get(task) == state:
                return None
            result = task(self.registry, today)
            self._done_at[task] = state
            return result

        return self.survive(run_if_due)


def _score_some(registry: Registry, _today: date) -> int:
    return score_waiting(registry, most=_IMAGES_PER_WORKER * files_at_once())


def _request_analyses(registry: Registry, _today: date) -> None:
    request_analyses(registry)


def _get_ahead(registry: Registry, today: date) -> None:
    """Read everyone for the pages that do so once a day, so that their first user need not wait."""
    baselines.refresh(registry, today)
    quality.everyones_rows(registry, today)
    agreement(registry, today)
    separation(registry, today)
