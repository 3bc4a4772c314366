"""The Archive page: what the PACS holds, how far fetching has got, and the plan for the rest."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

import streamlit as st

from liverrisk.reports.archive_words import duration_words, size_words
from liverrisk.ui import forms
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import Clinic, counted
from liverrisk.ui.forms import Form
from liverrisk.ui.pacs.problems import show_doubts, show_failures
from liverrisk.ui.server.startup import running_server
from liverrisk.workflows.models.risk_candidates import better_model_notice
from liverrisk.workflows.pacs import archive_progress
from liverrisk.workflows.pacs.archive_plan import (
    MOST_FILES_PER_MINUTE,
    Plan,
    Stage,
    plan_of,
    set_plan,
)
from liverrisk.workflows.pacs.archive_progress import ArchiveProgress
from liverrisk.workflows.policy import policy_of

_REFRESH_SECONDS = 3
_HOURS = {hour: f"{hour:02d}:00" for hour in range(24)}


def show_archive(clinic: Clinic) -> None:
    """Draw the progress, which keeps itself up to date, and under it the plan."""
    plan = plan_of(clinic.registry)
    first = archive_progress.archive_progress(clinic.registry, plan, clinic.today)
    offer = better_model_notice(clinic.registry)

    @st.fragment(run_every=None if plan.stage is Stage.PAUSED else _REFRESH_SECONDS)
    def watch() -> None:
        clinic.registry.start_afresh()
        now = archive_progress.archive_progress(clinic.registry, plan, clinic.today)
        offered = better_model_notice(clinic.registry)
        if (plan_of(clinic.registry), now.is_counted, offered) != (plan, first.is_counted, offer):
            st.rerun()
        _show_state(plan, now)
        _show_figures(clinic, plan, now)
        show_failures(clinic, now.failures)
        show_doubts(clinic, now.doubts)

    watch()
    with st.container(border=True), forms.on_page("archive") as form:
        _show_plan(form, clinic, form.seen(plan), is_counted=first.is_counted)


def _show_state(plan: Plan, progress: ArchiveProgress) -> None:
    failure, holdings = running_server().connections.pacs_failure, progress.holdings
    if plan.counted_from is None:
        text = (
            "The risk model learns from scans that were followed by cancer, and the PACS may hold "
            "years of them. Count them first: nothing is stored until you start fetching."
        )
    elif plan.stage is Stage.PAUSED:
        text = ":gray-badge[Paused] It will go on from where it stopped."
    elif failure:
        text = f":red-badge[Waiting] {plain(failure)} It tries again by itself."
    elif not progress.is_counted:
        counts = f"{progress.patients_counted:,} of {counted(progress.patients, 'patient')}"
        text = f":blue-badge[Counting] {counts} so far. A few images are then timed."
    elif not (holdings.studies_left or progress.images_to_score_again):
        text = ":green-badge[Done] Nothing is left to fetch."
    elif plan.stage is Stage.COUNTING:
        text = ":green-badge[Counted] Choose the hours below, and start fetching."
    elif not plan.allows(datetime.now()):
        text = f":blue-badge[Waiting] Fetching goes on at {_HOURS[plan.from_hour]}."
    elif not progress.has_work_now:
        text = ":orange-badge[Waiting] What failed will be tried again within the hour."
    else:
        text = ":blue-badge[Fetching] Patients come in random order. You can leave this page."
    st.markdown(text)


def _show_figures(clinic: Clinic, plan: Plan, progress: ArchiveProgress) -> None:
    holdings, estimate = progress.holdings, progress.estimate
    evidence = archive_progress.evidence(clinic.registry, clinic.today)
    cancers, studies, rest = (
        each.container(border=True, height="stretch") for each in st.columns(3)
    )
    with cancers:
        st.metric("Cancers with a scored earlier scan", f"{evidence.cancers:,}")
        st.progress(evidence.cancers / evidence.needed)
        st.caption(
            f"The next model with images is trained at {evidence.needed:,}. It is offered at the "
            f"top of each page if it passes validation. {evidence.shortfall_text}"
        )
    with studies:
        is_begun = plan.counted_from is not None
        done = f"{holdings.studies_fetched:,} of {holdings.studies:,}"
        st.metric("Liver ultrasound studies fetched", done if is_begun else "Not counted")
        if is_begun and holdings.studies:
            st.progress(holdings.studies_fetched / holdings.studies)
            since = f", back to {plain(holdings.first_day)}" if holdings.first_day else ""
            files = f"{counted(holdings.files, 'file')}, of " if holdings.is_sized else "of "
            st.caption(
                f"They are {files}{counted(holdings.patients, 'patient')} of this clinic{since}."
            )
    with rest:
        if not estimate:
            st.metric(
                "Time left",
                "Finished" if progress.is_counted and not holdings.studies_left else "Not known",
            )
        else:
            st.metric("Time left, about", duration_words(estimate.hours, plan.hours_a_day))
            st.caption(
                f"It should add about {size_words(estimate.bytes)} to the registry, and "
                f"{size_words(progress.free_bytes)} is free. Both estimates go by the "
                f"{counted(estimate.timed_files, 'file')} timed so far."
            )
    if progress.images_to_score_again:
        images = counted(progress.images_to_score_again, "archived image")
        st.info(f"{images} must be fetched and scored again, which fetching does first.")


def _show_plan(form: Form, clinic: Clinic, seen: Plan, *, is_counted: bool) -> None:
    def saver(plan: Plan) -> Callable[[], None]:
        def save() -> None:
            set_plan(clinic.registry, clinic.actor, plan, seen)
            running_server().connections.pacs_wanted.set()

        return save

    if seen.counted_from is None:
        form.submit(
            "Count what the PACS holds", saver(seen.counted_afresh()), "Counting has begun."
        )
        return
    with st.container(horizontal=True):
        from_hour = form.select("Fetch from", _HOURS, seen.from_hour, required=True)
        until_hour = form.select("Until", _HOURS, seen.until_hour, required=True)
        rate = form.number(
            "Most files a minute",
            seen.files_per_minute,
            low=1,
            high=MOST_FILES_PER_MINUTE,
            whole=True,
            required=True,
        )
        since = form.day("Only studies since", seen.since, latest=clinic.today)
    st.caption(
        "The same hour twice means round the clock. Old studies keep their scores, features and "
        "previews here, and an original is fetched again when someone opens it."
    )
    if not policy_of(clinic.registry).go_live:
        st.warning(
            "Give a go-live date under Administration, Clinic. Otherwise old scans that have no "
            "report here will fill the worklist."
        )
    chosen = replace(
        seen,
        since=since,
        from_hour=from_hour or 0,
        until_hour=until_hour or 0,
        files_per_minute=int(rate or 1),
    )
    fetching = saver(replace(chosen, stage=Stage.FETCHING))
    if seen.stage is Stage.FETCHING:
        form.submit("Save", fetching, "Saved.", needs_change=True)
    else:
        form.submit("Start fetching", fetching, "The archive will be fetched in the chosen hours.")
    if seen.stage is Stage.FETCHING or (seen.stage is Stage.COUNTING and not is_counted):
        paused = replace(seen if form.problems else chosen, stage=Stage.PAUSED)
        form.action("Pause", saver(paused), "Paused.")
    form.submit(
        "Count again", saver(chosen.counted_afresh()), "Counting has begun.", type="secondary"
    )
