"""Ask what a table leaves open, and let a person say what its columns and tests are."""

from collections.abc import Mapping

import streamlit as st

from liverrisk.intake.columns import IGNORE, ROLES, answer_key
from liverrisk.intake.lab_rows import test_answer_key
from liverrisk.records.labs import Analyte
from liverrisk.ui.markdown import plain
from liverrisk.ui.upload_draft import Draft
from liverrisk.workflows.preview import TYPED, Preview, TableDraft

_MOST_TESTS = 30


def show_questions(draft: Draft, preview: Preview) -> None:
    for table in preview.tables:
        if questions := draft.questions.get(table.name):
            with st.container(border=True):
                st.markdown(f":material/help: **About {plain(table.name)}**")
                with st.grid(3):
                    for question in questions.values():
                        _ask(draft, table, question.key, question.text, question.options, "Choose")


def show_mappings(draft: Draft, preview: Preview) -> None:
    unreadable = {note.source for note in preview.refused_files}
    for table in preview.tables:
        if table.name == TYPED:
            continue
        named = [column for column in table.table.columns if column.header]
        unread = table.table.unread_headers(table.reading)
        title = f"Columns of {table.name}" + (
            f". Not read: {', '.join(unread)}"[:150] if unread else ""
        )
        with st.expander(plain(title), expanded=table.name in unreadable), st.grid(5):
            roles = {role: role.replace("_", " ") for role in ROLES}
            if table.table.sheet.row_word == "row":
                for key, column in {answer_key(each.header): each for each in named}.items():
                    _ask(
                        draft,
                        table,
                        key,
                        column.header,
                        roles,
                        (column.role or "not read").replace("_", " "),
                    )
            _map_tests(draft, table)


def _map_tests(draft: Draft, table: TableDraft) -> None:
    tests = {IGNORE: "not used", **{str(analyte): analyte.label for analyte in Analyte}}
    skipped = {
        test_answer_key(name): name
        for name, _ in table.reading.skipped_tests.most_common(_MOST_TESTS)
    }
    mapped = {
        key: key.partition(":")[2]
        for key in draft.answers.get(table.name, {})
        if key.startswith("test:")
    }
    for key, name in (mapped | skipped).items():
        _ask(draft, table, key, f"Test “{name}”", tests, "not used")


def _ask(
    draft: Draft,
    table: TableDraft,
    key: str,
    text: str,
    options: Mapping[str, str],
    unanswered: str,
) -> None:
    answers = draft.answers.setdefault(table.name, {})
    widget = f"{draft.token} {table.name} {key}"

    def remember() -> None:
        answers.pop(key, None)
        if st.session_state[widget] is not None:
            answers[key] = st.session_state[widget]

    st.session_state[widget] = answers.get(key)
    st.selectbox(
        plain(text),
        list(options),
        None,
        options.__getitem__,
        key=widget,
        placeholder=unanswered,
        on_change=remember,
    )
