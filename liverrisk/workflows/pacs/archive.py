"""Work through the PACS's archive of liver ultrasound: count it, time a sample, then fetch it.

Patients come in random order, each with all their studies, so that whatever has been fetched so far
is a fair sample to train on. All progress is in the registry, so any step can stop at any time.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from itertools import chain

from liverrisk.connections.pacs import PacsError, PacsSession
from liverrisk.intake.sources import Source
from liverrisk.records.errors import RefusedError
from liverrisk.records.progress import Progress, ignore_progress
from liverrisk.records.scans.ultrasound import Measurement
from liverrisk.registry.connections import left_in_pacs, pacs_runs, pacs_studies
from liverrisk.registry.connections.left_in_pacs import LeftInPacs
from liverrisk.registry.connections.pacs_runs import Pace
from liverrisk.registry.database import Registry
from liverrisk.registry.storage.connection import check_room
from liverrisk.registry.storage.copying import needed_bytes
from liverrisk.ultrasound.version import model_version
from liverrisk.workflows.pacs.archive_plan import Plan
from liverrisk.workflows.pacs.downloads import Download, Downloader, Spool
from liverrisk.workflows.pacs.listing import Searcher
from liverrisk.workflows.pacs.originals import checked, fetch_again
from liverrisk.workflows.pacs.sessions import pacs_settings
from liverrisk.workflows.pacs.storing import PACS_ACTOR, Fetched, store, stored_bytes
from liverrisk.workflows.parallel import one_ahead
from liverrisk.workflows.ultrasound import scoring

PATIENTS_AT_ONCE = 2000
_FILES_SCORED_AGAIN_AT_ONCE = 100
_TRIAL_STUDIES, _TRIAL_FILES = 12, 24
_SPARE_BYTES = 1_000_000_000


def recent_from(today: date) -> date:
    """The first day whose studies keep their original files."""
    return today - timedelta(days=pacs_settings().recent_days)


def needs_counting(registry: Registry, plan: Plan) -> bool:
    """Whether any patient has yet to be asked about, or the trial has yet to be run."""
    return bool(_uncounted(registry, plan)) or _needs_trial(registry, plan)


def has_work(registry: Registry, plan: Plan) -> bool:
    """Whether any study is due, or any image that was left in the PACS needs scoring again."""
    return bool(
        pacs_studies.due_in_archive(registry, plan.since, 1)
        or left_in_pacs.count_unscored(registry, model_version())
    )


@dataclass(frozen=True)
class Archive:
    """One stretch of work on the archive, which ends early once `may_go_on` says no."""

    registry: Registry
    pacs: PacsSession
    plan: Plan
    today: date
    may_go_on: Callable[[], bool] = lambda: True
    progress: Progress = ignore_progress

    def count(self) -> None:
        """Ask the PACS about each patient who is not yet counted, and then run the trial."""
        people = _uncounted(self.registry, self.plan)
        is_whole = Searcher(self.registry, self.pacs).list_all(
            people, self.may_go_on, self.progress
        )
        if is_whole and _needs_trial(self.registry, self.plan):
            pacs_runs.add_pace(self.registry, self._trial(), is_trial=True)

    def fetch(self, most_patients: int = PATIENTS_AT_ONCE) -> Fetched:
        """Fetch and store the next patients' studies. One lot comes while another is scored."""
        due = pacs_studies.due_in_archive(self.registry, self.plan.since, most_patients)
        fetched, began = Fetched(), time.monotonic()
        for lot in filter(None, one_ahead(self._downloader.in_lots(due))):
            self._check_room()
            label = f"The PACS archive: {len(lot):,} {'study' if len(lot) == 1 else 'studies'}"
            own = store(self.registry, PACS_ACTOR, lot, label, self.today, recent_from(self.today))
            if own.left_in_pacs:
                per_file = own.kept_bytes / own.left_in_pacs
                pace = _pace(lot, time.monotonic() - began, per_file)
                pacs_runs.add_pace(self.registry, pace, is_trial=False)
            fetched, began = fetched + own, time.monotonic()
            self.progress("Fetching studies", fetched.studies + len(fetched.failures), len(due))
        return fetched

    def score_again(self) -> int:
        """Fetch and score the images that newer networks have not seen, and return how many."""

        def measured(pair: tuple[LeftInPacs, Source | None]) -> list[Measurement]:
            try:
                return scoring.measure(checked(*pair), with_texture=True)
            except RefusedError as error:
                return [scoring.failed_measurement(error)]

        done, total = 0, left_in_pacs.count_unscored(self.registry, model_version())
        while self.may_go_on() and (
            files := left_in_pacs.unscored(
                self.registry, model_version(), _FILES_SCORED_AGAIN_AT_ONCE
            )
        ):
            self._check_room()
            spool = Spool(self._downloader.folder)
            pairs = [(file, self._fetch_again(file, spool)) for file in files]
            if not any(source for _, source in pairs):
                self._check_sends_others(files)
            for file, panes in zip(files, scoring.side_by_side(measured, pairs), strict=True):
                scoring.save_every_pane(self.registry, file.sha256, panes, file.panes)
            done += len(files)
            self.progress("Scoring archived images again", done, total)
        return done

    @property
    def _downloader(self) -> Downloader:
        folder = self.registry.connection.path.parent
        return Downloader(
            self.pacs, folder, recent_from(self.today), self.plan.files_per_minute, self.may_go_on
        )

    def _fetch_again(self, file: LeftInPacs, spool: Spool) -> Source | None:
        began, source = time.monotonic(), fetch_again(self.pacs, file)
        self._downloader.keep_to_rate(began, 1)
        return source and spool.add(source.name, source.read())

    def _check_sends_others(self, unsent: list[LeftInPacs]) -> None:
        """Raise `PacsError` if the PACS sends no other study either, so that it is at fault."""
        other = left_in_pacs.any_other(self.registry, {e.reference.study_uid for e in unsent})
        if other and not fetch_again(self.pacs, other):
            raise PacsError("The PACS sends none of the archived images that are asked for.")

    def _check_room(self) -> None:
        """Stop while the disk still has room for the clinic's own work, and for a backup."""
        path = self.registry.connection.path
        check_room(path.parent, needed_bytes(path) + _SPARE_BYTES)

    def _trial(self) -> Pace:
        """Time the fetching and scoring of a few studies, of which nothing is stored."""
        due = pacs_studies.due_in_archive(self.registry, self.plan.since, _TRIAL_STUDIES)
        lot: list[Download] = []
        spool, began = Spool(self._downloader.folder), time.monotonic()
        for study in due[:_TRIAL_STUDIES]:
            if sum(len(each.files) for each in lot) < _TRIAL_FILES:
                lot.append(self._downloader.download(study, spool))
        fetching_seconds = time.monotonic() - began
        if not (files := [source for each in lot for source in each.files.values()]):
            return Pace(0, 0, 0, 0, 0)
        sample = files[:_TRIAL_FILES]
        for _ in range(2):  # The first round also loads the networks.
            began = time.monotonic()
            results = list(
                scoring.side_by_side(partial(scoring.measure, with_texture=True), sample)
            )
        seconds = fetching_seconds + (time.monotonic() - began) * len(files) / len(sample)
        return _pace(lot, seconds, stored_bytes(list(chain(*results))) / len(sample))


def _uncounted(registry: Registry, plan: Plan) -> list[tuple[int, str]]:
    if plan.counted_from is None:
        return []
    return pacs_studies.unlisted_patients(registry, plan.counted_from, living_only=False)


def _needs_trial(registry: Registry, plan: Plan) -> bool:
    return not pacs_runs.pace(registry) and bool(
        pacs_studies.due_in_archive(registry, plan.since, 1)
    )


def _pace(lot: list[Download], seconds: float, kept_bytes_per_file: float) -> Pace:
    sizes = [source.size for each in lot for source in each.files.values()]
    studies = sum(bool(each.files) for each in lot)
    return Pace(studies, len(sizes), seconds, round(kept_bytes_per_file * len(sizes)), sum(sizes))
