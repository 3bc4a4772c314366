"""One case on one screen, in type that can be read from the back of a room."""

import streamlit as st

from liverrisk.records.board import Case, Sheet
from liverrisk.ui.markdown import plain
from liverrisk.ui.page import Clinic, show_jpeg

_STYLE = """<style>
.st-key-case p, .st-key-case td { font-size: clamp(1rem, 1.15vw, 1.7rem); line-height: 1.35; }
.st-key-case p span[style*="font-size"] { font-size: 0.82em !important; }
.st-key-case h2 { font-size: clamp(1.5rem, 2vw, 3rem); padding: 0 0 0.6rem; }
.st-key-case h3 { font-size: clamp(1.2rem, 1.6vw, 2.3rem); padding: 0 0 0.6rem; }
.st-key-case img { max-height: 30vh; object-fit: contain; background: black; }
</style>"""
_MOST_LESIONS = 4


def show_case(clinic: Clinic, case: Case, sheet: Sheet) -> None:
    st.html(_STYLE)
    with st.container(key="case"):
        with st.container(gap="xsmall"):
            st.header(plain(sheet.name), anchor=False)
            st.markdown(f"{plain(sheet.identity)}  \n:blue[**{plain(case.notes.question)}**]")
        patient, tumour, stage = st.columns([3, 4.4, 3], border=True, gap="xsmall")
        with patient:
            for heading, lines in (
                ("History", sheet.history),
                ("Liver function", sheet.function),
                ("AFP", sheet.afp),
            ):
                _lines(heading, lines)
        with tumour:
            _show_findings(clinic, sheet)
        with stage:
            _show_stage(case, sheet)


def _lines(heading: str, lines: list[str]) -> None:
    st.markdown("  \n".join([f"**{plain(heading)}**", *map(plain, lines or ["None recorded"])]))


def _show_findings(clinic: Clinic, sheet: Sheet) -> None:
    st.markdown(f"**{plain(sheet.study)}**")
    if sheet.images:
        for column, image in zip(
            st.columns(len(sheet.images), gap="xsmall"), sheet.images, strict=True
        ):
            with column.container(gap=None):
                show_jpeg(clinic.registry.files.get(image.sha256), image.caption)
                st.markdown(f":small[:gray[{plain(image.caption)}]]")
    for row in sheet.lesions:
        uncounted = " :gray[(not counted)]" * (row.get("Counts") == "no")
        why = f"  \n:small[:gray[{plain(row['Why'])}]]" * (len(sheet.lesions) <= _MOST_LESIONS)
        st.markdown(
            f"**{plain(row['Category'])}** · lesion {plain(row['Lesion'])} · "
            f"{plain(row['Size'])}{uncounted}{why}"
        )


def _show_stage(case: Case, sheet: Sheet) -> None:
    st.subheader(plain(sheet.stage), anchor=False)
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
    if sheet.lacks:
        st.markdown(
            "  \n".join([":orange[**Lacks**]", *(f":small[{plain(each)}]" for each in sheet.lacks)])
        )
    if decision := case.notes.decision:
        st.markdown(f":green[**Decision: {plain(decision.plan)}**]")
