"""The Administration page's Letters tab: the template of each letter, in each language."""

from functools import partial

import streamlit as st

from liverrisk.records.letters import ENGLISH, TEMPLATE_LABELS, Examination, Template
from liverrisk.reports.letters import FIELDS
from liverrisk.ui import forms
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import Clinic, showing_refusals
from liverrisk.workflows.worklist.letters import (
    Letters,
    language_name,
    languages_to_offer,
    save_template,
)

_HEIGHTS_PX = {"body": 260, "to_book": 90, "booked": 190, "missed": 90}


def show_letters(clinic: Clinic) -> None:
    """Draw the form for one letter in one language, beside an example of what it gives."""
    with st.container(horizontal=True):
        examination = forms.select_by_id(
            "Letter", list(Examination), "letter", Examination.ULTRASOUND_AND_AFP, width=330
        )
        language = forms.select_by_id(
            "Language",
            languages_to_offer(clinic.registry),
            "letter's language",
            ENGLISH,
            accept_new_options=True,
            help="Type another, as it is written in patients' details.",
            width=250,
        )
    if examination and language:
        _show_template(clinic, examination, language_name(language))


def _show_template(clinic: Clinic, examination: Examination, language: str) -> None:
    letters = Letters(clinic.registry)
    with forms.on_page(f"letter {examination.name} {language}") as form:
        saved = form.seen(letters.saved(examination, language))
        start = saved or letters.template(examination, language)
        if not saved and language != ENGLISH:
            st.info(plain(f"There is none in {language} yet, so the English one is printed."))
        fields, example = st.columns(2, gap="large")
        with fields:
            parts = {"test": form.text(TEMPLATE_LABELS["test"], start.test, required=True)}
            for part, height_px in _HEIGHTS_PX.items():
                parts[part] = form.text(
                    TEMPLATE_LABELS[part],
                    getattr(start, part),
                    required=True,
                    multiline=True,
                    height=height_px,
                )
        template = Template(**parts)
        with example:
            english = letters.template(examination, ENGLISH)
            same = [TEMPLATE_LABELS[e] for e in parts if parts[e] == getattr(english, e)]
            if same and language != ENGLISH and (saved or form.is_edited):
                st.warning(plain(f"Still in English: {'; '.join(same)}."))
            st.markdown("**An example, with a booking**")
            with st.container(border=True, key="example-letter"), showing_refusals():
                st.text(letters.example(template, language, clinic.today))
            listed = "; ".join(f"{{{name}}} is {meaning}" for name, meaning in FIELDS.items())
            st.caption(plain(f"{listed}. A line whose field is not known is left out."))
        save = partial(save_template, clinic.registry, clinic.actor, examination, language)
        form.submit(
            "Save the letter", partial(save, template, saved), "Letter saved.", needs_change=True
        )
    if saved:
        forms.confirm_button(
            "Remove this template",
            f"Remove the clinic's own wording of this letter in {language}? The "
            f"{'built-in' if language == ENGLISH else 'English'} one is then printed.",
            partial(save, None, saved),
            "Template removed.",
            key=f"remove letter {examination.name} {language}",
            type="tertiary",
        )
