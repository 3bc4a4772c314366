"""Give an import the registry's patients to match against, and keep the identifiers it brings."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import date

import pandas as pd

from liverrisk.intake.cells.text import as_text
from liverrisk.intake.identity.directory import Directory, Identity
from liverrisk.intake.identity.identifiers import identifiers_in
from liverrisk.intake.identity.issuers import Issuers
from liverrisk.intake.images.image_file import ImageHeader
from liverrisk.intake.questions import Answers
from liverrisk.intake.tables.reader import Table
from liverrisk.intake.tables.rows import ParsedTable
from liverrisk.records.distinct import distinct_cells
from liverrisk.records.facts.patient import id_key
from liverrisk.records.imports.identity import Alias, AliasKind, Identifier, issuer_key
from liverrisk.registry.database import Batch, Registry
from liverrisk.registry.facts import deaths, patients
from liverrisk.registry.identity import arrivals, identifiers
from liverrisk.registry.privacy import erased_ids
from liverrisk.registry.revision import Scope
from liverrisk.workflows.caching import cached_until_change
from liverrisk.workflows.imports.saved_answers import EVERY_SOURCE, saved_answers


def directory_for(registry: Registry, chosen: str | None, answers: Answers) -> Directory:
    """The directory in which an import looks up its patients, under every number and name.

    `chosen` is the id of the patient whom the user picked, if any.
    """
    issuers = Issuers(ours=identifiers.own_issuers(registry))
    issuers.take(answers)
    merged_into = patients.aliases(registry)
    holders: dict[str, str] = {}
    names = identifiers.merged_names(registry)
    for each in identifiers.standing_aliases(registry):
        if each.alias.kind is AliasKind.NAME:
            names.append((each.id_key, each.alias.value))
            continue
        holders[each.alias.key] = each.id_key
        if each.alias.kind is AliasKind.RECORD_NUMBER:
            issuers.of_aliases.add(issuer := issuer_key(each.alias.issuer))
            if issuer in issuers.ours:
                holders.setdefault(id_key(each.alias.value), each.id_key)
    other_names = defaultdict(list)
    for key, name in names:
        other_names[merged_into.get(key, key)].append(name)

    first_records, kept = patients.first_records(registry), set(merged_into.values())
    listed, id_keys = _listed(registry)
    people = dict(listed)
    for key in listed.keys() & {*other_names, *kept}:
        people[key] = replace(
            people[key], other_names=tuple(other_names.get(key, ())), merged=key in kept
        )
    for patient_key in id_keys.keys() & first_records.keys():
        key = id_keys[patient_key]
        people[key] = replace(people[key], first_record=first_records[patient_key])
    people |= {old: people[into] for old, into in merged_into.items()}
    erased, died = erased_ids.barred_ids(registry), deaths.days_of_death(registry)
    return Directory(people, chosen, holders, issuers, erased, deaths=died)


def current_directory(registry: Registry) -> Directory:
    """A directory for looking patients up outside an import, with the clinic's saved answers."""
    return _shared_directory(registry).for_looking_up()


@cached_until_change(Scope.FACTS)
def _shared_directory(registry: Registry) -> Directory:
    return directory_for(registry, None, saved_answers(registry, EVERY_SOURCE))


@cached_until_change(Scope.DETAILS)
def _listed(registry: Registry) -> tuple[dict[str, Identity], dict[int, str]]:
    """Each patient as their details alone describe them, by `id_key`; and that by patient key."""
    people, id_keys = {}, {}
    everyone = patients.directory(registry).itertuples()
    for key, patient_key, patient_id, name, born, sex, nominal in everyone:
        id_keys[patient_key] = key
        people[key] = Identity(patient_id, name, born and date.fromisoformat(born), sex, nominal)
    return people, id_keys


def survey(
    directory: Directory, tables: Iterable[Table] = (), headers: Iterable[ImageHeader] = ()
) -> None:
    """Note who issued each record number in an import, before any of its records is matched.

    It does nothing once the clinic's own issuers are known.
    """
    if directory.issuers.ours:
        return
    for table in tables:
        for position, column in enumerate(table.columns):
            if column.role not in ("patient_id", "issuer"):
                continue
            for text in map(as_text, distinct_cells(table.sheet.column(position))):
                given = (Identifier("", "MR", text),)
                directory.issuers.survey(given if column.role == "issuer" else identifiers_in(text))
    for header in headers:
        directory.issuers.survey(header.claim.identifiers)


def remember(
    registry: Registry, batch: Batch, directory: Directory, readings: Iterable[ParsedTable]
) -> None:
    """Once an import's records are stored, keep what they said about their patients' ids."""
    if directory.new_aliases:
        _save_aliases(registry, batch, directory)
    identifiers.note_own_issuers(batch, directory.issuers.used)
    arrivals.note_files(batch, directory.files_came_under)
    for reading in readings:
        if reading.came_under:
            for table, frames in reading.facts.items():
                arrivals.note_rows(batch, table, pd.concat(frames), reading.came_under)


def _save_aliases(registry: Registry, batch: Batch, directory: Directory) -> None:
    """Store the other numbers that an import gave for its patients.

    One is kept if it came beside one patient only, who has no other from that issuer.
    """
    held = {each.alias.key: each for each in identifiers.standing_aliases(registry)}
    removed = identifiers.removed_aliases(registry)
    series = {(each.id_key, _series(each.alias)) for each in held.values()}
    owners: dict[str, set[str]] = defaultdict(set)
    for alias, keys in directory.new_aliases.items():
        owners[alias.key] |= keys
    new: dict[str, tuple[str, Alias]] = {}
    for alias in directory.new_aliases:
        key, *rivals = owners[alias.key]
        is_known = alias.key in held or (key, _series(alias)) in series
        if not (is_known or rivals or (key, alias.key) in removed):
            new[alias.key] = (key, alias)
            series.add((key, _series(alias)))
    identifiers.note_repeated(batch, [held[key].fact_id for key in owners if key in held])
    identifiers.append(batch, list(new.values()))


def _series(alias: Alias) -> tuple[AliasKind, str]:
    """The numbering scheme that an alias belongs to: its kind and, for a record number, issuer."""
    return alias.kind, issuer_key(alias.issuer) if alias.kind is AliasKind.RECORD_NUMBER else ""
