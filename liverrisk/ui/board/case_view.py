"""One tumour board case on one screen, in type that can be read from the back of a room."""

import streamlit as st

from liverrisk.records.facts.board import Case, CaseSheet
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import Clinic, show_jpeg
from liverrisk.workflows.board.past_cases import key_image_jpeg

_MOST_LESIONS = 4


def show_case(clinic: Clinic, case: Case, sheet: CaseSheet) -> None:
    """Draw a case's sheet in three columns: the patient, the tumour's findings, and the stage."""
    with st.container(key="case"):
        with st.container(gap="xsmall"):
            st.header(plain(sheet.name), anchor=False)
            st.markdown(f"{plain(sheet.identity)}  \n:blue[**{plain(case.notes.question)}**]")
        patient, tumour, stage = st.columns([3.6, 4, 3], border=True, gap="xsmall")
        with patient:
            _show_patient(sheet)
        with tumour:
            _show_findings(clinic, sheet)
        with stage:
            _show_stage(case, sheet)


def _show_patient(sheet: CaseSheet) -> None:
    told = sheet.presentation
    st.markdown("  \n".join(["**History**", _as_typed(told.history), *map(_small, sheet.history)]))
    for heading, text in (("Comorbidities", told.comorbidities), ("Wishes", told.wishes)):
        st.markdown(f"**{heading}** {_as_typed(text or 'None recorded')}")
    scores = [
        line
        for each in sheet.function
        for line in (plain(each), _small(sheet.score_inputs.get(each)))
    ]
    st.markdown("  \n".join(filter(None, ["**Liver function**", *scores])))


def _as_typed(text: str) -> str:
    return "  \n".join(filter(None, map(plain, text.splitlines())))


def _small(text: str | None) -> str:
    return f":small[:gray[{plain(text)}]]" if text else ""


def _lines(heading: str, lines: list[str]) -> None:
    st.markdown("  \n".join([f"**{plain(heading)}**", *map(plain, lines or ["None recorded"])]))


def _show_findings(clinic: Clinic, sheet: CaseSheet) -> None:
    st.markdown(f"**{plain(sheet.study)}**")
    if sheet.images:
        for column, image in zip(
            st.columns(len(sheet.images), gap="xsmall"), sheet.images, strict=True
        ):
            with column.container(gap=None):
                show_jpeg(key_image_jpeg(clinic.registry, image), image.caption)
                st.markdown(f":small[:gray[{plain(image.caption)}]]")
    for each in sheet.lesions:
        category = each.category[0].upper() + each.category[1:]
        line = f"**{plain(category)}** · lesion {plain(each.lesion)} · {plain(each.size)}"
        if each.counted is False:
            line += " :gray[(not counted)]"
        if len(sheet.lesions) <= _MOST_LESIONS:
            line += f"  \n:small[:gray[{plain(each.why)}]]"
        st.markdown(line)
    if sheet.remnant:
        _lines("Remnant", [sheet.remnant])
    _lines("AFP", sheet.afp)


def _show_stage(case: Case, sheet: CaseSheet) -> None:
    st.subheader(plain(sheet.stage), anchor=False)
    if sheet.response:
        st.markdown(f"mRECIST: **{plain(sheet.response)}**")
    if sheet.lesion_responses:
        st.markdown(f"LR-TR: **{plain('; '.join(sheet.lesion_responses))}**")
    if sheet.first_option:
        _lines("First option", [sheet.first_option])
    if sheet.criteria:
        st.markdown(
            "  \n".join(
                f"{plain(name)}: **{plain(said)}**" for name, said in sheet.criteria.items()
            )
        )
    if sheet.basis:
        st.markdown(f":small[:gray[{plain('; '.join(sheet.basis))}]]")
    if sheet.portal_evidence:
        st.markdown(f"**Portal pressure**  \n{_small('; '.join(sheet.portal_evidence))}")
    if sheet.lacks:
        st.markdown(
            "  \n".join([":orange[**Lacks**]", *(f":small[{plain(each)}]" for each in sheet.lacks)])
        )
    if decision := case.notes.decision:
        st.markdown(f":green[**Decision: {plain(decision.plan)}**]")
