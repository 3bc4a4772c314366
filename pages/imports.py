"""The Imports page: what imports have left for a person to decide, and what has been imported."""

import streamlit as st

from liverrisk.records.access import Role
from liverrisk.ui.common.page import enter
from liverrisk.ui.diagnoses.proposals import show_proposals
from liverrisk.ui.imports import held_results, history
from liverrisk.ui.imports.failed_scans import show_failed_scans
from liverrisk.ui.imports.matching import show_waiting_images, show_waiting_studies
from liverrisk.ui.imports.problems import show_accounts, show_problems
from liverrisk.ui.imports.questions import show_questions, show_unknown_tests
from liverrisk.ui.server.startup import running_server
from liverrisk.workflows.diagnoses.proposals import waiting_proposals
from liverrisk.workflows.imports import matching, waiting
from liverrisk.workflows.patient import corrections

clinic = enter(Role.CLINICIAN)
st.title("Imports", anchor=False)
show_failed_scans(clinic)
asked = waiting.open_questions(clinic.registry)
questions = [each for each in asked if not each.is_unknown_test]
unknown_tests = [each for each in asked if each.is_unknown_test]
held = corrections.held_labs(clinic.registry)
images = matching.waiting_images(clinic.registry)
studies = matching.waiting_studies(clinic.registry)
problems = waiting.problems(clinic.registry)
proposed = waiting_proposals(clinic.registry, clinic.today)

with st.expander(f"Open questions: {len(questions):,}", expanded=bool(questions)):
    show_questions(clinic, questions)
with st.expander(f"HCC and transplants to confirm: {len(proposed):,}", expanded=bool(proposed)):
    show_proposals(clinic)
with st.expander(f"Held results: {len(held):,}", expanded=len(held) > 0):
    held_results.show_held_labs(clinic, held)
unmatched = images["sha256"].nunique() + sum(map(len, studies))
with st.expander(f"Images to match: {unmatched:,}", expanded=unmatched > 0):
    show_waiting_studies(clinic, studies)
    if len(images) or not studies:
        show_waiting_images(clinic, images)
with st.expander(f"Files with problems: {len(problems):,}", expanded=bool(problems)):
    show_problems(clinic, running_server().inbox, problems)
with st.expander(f"Unknown tests: {len(unknown_tests):,}", expanded=bool(unknown_tests)):
    show_unknown_tests(clinic, unknown_tests)
with st.expander("Saved answers"):
    history.show_saved_answers(clinic)
with st.expander("What became of everything that arrived"):
    show_accounts(clinic)
st.subheader("Past imports", anchor=False)
history.show_past_imports(clinic)
