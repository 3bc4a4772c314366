"""The shipped CT models, on real scans and on phantoms whose truth is known."""

import shutil
from dataclasses import replace
from datetime import date

import numpy as np
import pytest
import SimpleITK as sitk
from sklearn.metrics import cohen_kappa_score

from benchmarks.deformation import deformed, mean_error_mm
from liverrisk.ct import assistant_training, enhancement, lesions, masks
from liverrisk.ct.assistant import SIGNS, Classifier, ReadingOrder, shipped_assistant, suggest
from liverrisk.ct.grid import as_image
from liverrisk.ct.phases import propose
from liverrisk.ct.redrawing import labels_without, outline_in_box
from liverrisk.ct.registration import register
from liverrisk.ct.version import ct_version
from liverrisk.demo.board import phantom_ct
from liverrisk.intake.images.nifti import nifti_bytes
from liverrisk.phantom.ct import ABDOMEN, Nodule, insert_nodule, simulate_abdomen
from liverrisk.phantom.dicom import ct_as_dicom
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.findings import Modality
from liverrisk.records.facts.tumour import Answer, Feature, Imaged, Reading, Therapy
from liverrisk.records.scans.ct import Grid, Phase, Series
from liverrisk.registry.database import Registry
from liverrisk.registry.derived import ct_analyses
from liverrisk.training.ct.slices import ct_scans
from liverrisk.workflows.board.remnant import remnant_text
from liverrisk.workflows.ct.analysis import analyse_waiting
from liverrisk.workflows.ct.review import OpenStudy, studies_of
from liverrisk.workflows.imports.drafts import Choices
from liverrisk.workflows.imports.preview import prepare
from liverrisk.workflows.imports.saving import save
from liverrisk.workflows.models import lirads_assistant
from liverrisk.workflows.patient.corrections import remove
from tests.support import body_parts
from tests.support.common import PATIENTS, TESTER, TODAY, bring, cli, history, reasons
from tests.workflows.board.test_meetings import lesion, recorder

pytestmark = pytest.mark.long

CONTRAST = (Phase.ARTERIAL, Phase.PORTAL, Phase.DELAYED)
CENTRE = (-82, 5, 8)


def dice(one, other):
    return 2 * (one & other).sum() / (one.sum() + other.sum())


@pytest.fixture(scope="module")
def body():
    return simulate_abdomen(CONTRAST, np.random.default_rng(1))


def with_nodule(body, nodule):
    phases, liver = {phase: hu.copy() for phase, hu in body[0].items()}, body[1]
    return phases, liver, insert_nodule(phases, liver, ABDOMEN, nodule, np.random.default_rng(2))


@pytest.fixture(scope="module")
def analysed_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("ct") / "registry.duckdb"
    with Registry(path, simulated=True) as registry:
        bring(registry, PATIENTS)
        save(
            registry,
            prepare(registry, phantom_ct("007", date(2026, 6, 1)), Choices(), TODAY),
            TESTER,
            TODAY,
        )
        analyse_waiting(registry)
    return path


@pytest.fixture
def opened(analysed_file, tmp_path):
    """Gives the study as it now is."""
    with Registry(shutil.copy(analysed_file, tmp_path / "copy.duckdb")) as registry:

        def now():
            analyse_waiting(registry)
            return OpenStudy(registry, TESTER, studies_of(registry, history(registry).key)[0])

        yield now


def test_a_held_out_scan_is_segmented_on_its_own_grid_however_it_is_stored(shared, tmp_path):
    scan = next(each for each in ct_scans(shared / "data", held_out=True) if each.name == "scan37")
    hu, grid, files = scan.volume()
    image, *truths = (
        sitk.DICOMOrient(as_image(each, grid), "IRA")
        for each in (
            hu,
            scan.labels[files],
            scan.segments[files],
            scan.vessels[files] * np.uint8(1),
        )
    )
    known, known_segments, known_vessels = map(sitk.GetArrayFromImage, truths)
    ct, outs = tmp_path / "ct.nii.gz", (tmp_path / "mask.nii.gz", tmp_path / "segments.nii")
    sitk.WriteImage(image, ct)
    code, found = cli("segment-ct", ct, "--out", outs[0], "--segments", outs[1])
    written = [sitk.ReadImage(each) for each in outs]
    assert code == 0
    assert all(each.IsSameImageGeometryAs(sitk.ReadImage(ct)) for each in written)
    labels, segments = map(sitk.GetArrayFromImage, written)
    assert dice(labels > 0, known > 0) > 0.93
    assert dice(labels == 2, known == 2) > 0.5
    assert dice(labels == 3, known_vessels > 0) > 0.55
    assert np.mean([dice(segments == n, known_segments == n) for n in range(1, 9)]) > 0.65
    assert np.array_equal(segments > 0, labels > 0)

    voxel_ml = np.prod(grid.spacing_mm) / 1000
    assert found["liver_ml"] == pytest.approx((known > 0).sum() * voxel_ml, rel=0.08)
    assert found["segments_ml"] == pytest.approx(
        {str(n): (segments == n).sum() * voxel_ml for n in range(1, 9)}
    )
    largest = found["lesions"][0]
    place = image.TransformPhysicalPointToIndex(largest["centre_mm"])
    assert (known[place[::-1]], written[1][place] in largest["segments"]) == (2, True)

    assert "different" in cli("segment-ct", ct, "--out", outs[0], "--segments", outs[0])[1]["error"]
    assert "overwrite" in cli("segment-ct", ct, "--out", outs[0], "--segments", ct)[1]["error"]
    sitk.WriteImage(as_image(hu[-25:], grid), tmp_path / "dome.nii")
    dome = ("segment-ct", tmp_path / "dome.nii", "--out", tmp_path / "no.nii")
    assert "not divided" in cli(*dome, "--segments", tmp_path / "none.nii")[1]["error"]

    legs = body_parts.thighs()[4:9]
    for name, other, why in (("legs", legs, "No liver"), ("grey", scan.grey, "Hounsfield")):
        sitk.WriteImage(as_image(other, grid), tmp_path / f"{name}.nii")
        assert (
            why
            in cli("segment-ct", tmp_path / f"{name}.nii", "--out", tmp_path / "no.nii")[1]["error"]
        )
    assert not (tmp_path / "no.nii").exists()
    assert (
        "overwrite"
        in cli("segment-ct", tmp_path / "ct.nii.gz", "--out", tmp_path / "ct.nii.gz")[1]["error"]
    )


def test_the_portal_phase_of_a_real_study_is_the_one_segmented(shared, tmp_path):
    folder = shared / "data" / "ct" / "multiphase"
    found = cli("segment-ct", folder / "19980314", "--out", tmp_path / "mask.nii")[1]
    assert (found["phase"], sitk.ReadImage(tmp_path / "mask.nii").GetSize()) == (
        "portal",
        (256, 256, 115),
    )
    assert (1500 < found["liver_ml"] < 2600, found["lesions"][0]["diameter_mm"] > 90) == (
        True,
        True,
    )
    assert "more than one" in cli("segment-ct", folder, "--out", tmp_path / "two.nii")[1]["error"]


def test_a_real_large_hcc_is_near_its_readers_size_and_has_its_hyperenhancement(shared, registry):
    files = sorted((shared / "data" / "ct" / "multiphase" / "19971227" / "series4").iterdir())
    bring(registry, "patient_id,birth_date\nHCC_007,1926-01-01\n")
    bring(registry, {each.name: each.read_bytes() for each in files})
    ((_, analysis),) = analyse_waiting(registry)
    hcc = analysis.outlines[0]
    assert 105 < hcc.diameter_mm < 130  # Three readers gave 111 to 118.
    assert hcc.main_segment in ("7", "8")
    answers = lirads_assistant.in_use(registry).suggest(analysis, hcc).answers
    assert (answers[Feature.APHE], answers[Feature.WASHOUT]) == (Answer.PRESENT,) * 2


def test_a_lesion_that_shows_only_in_the_arterial_phase_is_found(body, tmp_path):
    phases, liver = {phase: body[0][phase].copy() for phase in CONTRAST[:2]}, body[1]
    nodule, centre = {Phase.ARTERIAL: phases[Phase.ARTERIAL]}, (-95, 20, -25)
    insert_nodule(nodule, liver, ABDOMEN, Nodule(centre, 20, (40, 0)), np.random.default_rng(2))
    (tmp_path / "ct").mkdir()
    for number, data in enumerate(ct_as_dicom(phases, ABDOMEN, "007", TODAY).values()):
        (tmp_path / "ct" / f"{number}.dcm").write_bytes(data)
    found = cli("segment-ct", tmp_path / "ct", "--out", tmp_path / "mask.nii")[1]
    (lesion,) = found["lesions"]
    assert (found["phase"], lesion["diameter_mm"]) == ("portal", pytest.approx(20, abs=4))
    assert lesion["centre_mm"] == pytest.approx(centre, abs=4)


def test_measures_of_a_known_shape():
    grid = Grid((0, 0, 0), (0.8, 0.8, 2.5), (100, 100, 30))
    z, y, x = np.ogrid[-15:15, -50:50, -50:50]
    labels = np.ones((30, 100, 100), np.uint8)
    labels[(x * 0.8 / 25) ** 2 + (y * 0.8 / 15) ** 2 + (z * 2.5 / 30) ** 2 <= 1] = 2
    (found,), _ = lesions.outlines_of(labels, grid)
    assert (found.diameter_mm, found.volume_ml) == pytest.approx(
        (50, 4 / 3 * np.pi * 25 * 15 * 30 / 1000), rel=0.02
    )
    assert lesions.liver_ml(labels, grid) is None
    labels[[0, -1]] = 0
    assert lesions.liver_ml(labels, grid) == pytest.approx(80 * 80 * 70 / 1000)


def test_one_liver_is_kept_with_its_holes_filled_and_only_visible_tumours():
    chances, hu = np.zeros((3, 6, 60, 60), np.float32), np.full((6, 60, 60), 100)
    chances[0, :, 5:40, 5:40], chances[0, :, 20:25, 20:25], chances[:, :, 50:58, 50:58] = (
        0.9,
        0.1,
        0.9,
    )
    chances[1, :, 8:14, 8:14], chances[1, :, 30:36, 30:36], hu[:, 8:14, 8:14] = 0.9, 0.9, 60
    liver, tumour, _ = (
        masks.tidy_chances(chances, hu, Grid((0, 0, 0), (1.5, 1.5, 2), (60, 60, 6))) > 0.5
    )
    assert (liver.sum(), tumour.sum(), tumour[0, 9, 9]) == (6 * 35 * 35, 6 * 6 * 6, True)


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ([(40, 55), (205, 102), (151, 126)], ["unenhanced", "arterial", "portal"]),
        ([(110, 88), (320, 70), (160, 110)], ["delayed", "arterial", "portal"]),
        ([(150, 60)], ["portal"]),
        ([(320, 45), (185, 70), (115, 60)], ["arterial", "portal", "delayed"]),
    ],
)
def test_phases_are_told_by_their_contrast(levels, expected):
    found = propose([Series(str(n), "", 50, [], 2.5, *each) for n, each in enumerate(levels)])
    assert sorted(found, key=found.get) == expected


def test_registration_at_least_halves_a_known_deformation(body):
    phases, liver = body
    fixed, truth = deformed(as_image(phases[Phase.PORTAL], ABDOMEN))
    found = register(fixed, as_image(phases[Phase.ARTERIAL], ABDOMEN))
    before, after = (
        mean_error_mm(each, truth, liver, ABDOMEN) for each in (sitk.Transform(), found)
    )
    assert after < before / 2


@pytest.mark.parametrize(
    ("nodule", "present"),
    [
        (Nodule(CENTRE, 30, (45, -30), capsule_hu=35), {"aphe", "washout", "capsule"}),
        (Nodule(CENTRE, 16, (45, 5)), {"aphe"}),
        (Nodule(CENTRE, 50, (45, -30), necrotic_share=0.3), {"aphe", "washout"}),
        (
            Nodule(CENTRE, 90, (10, -25), None, 0.25, dead_in_middle=True, mosaic_hu=25),
            {"aphe", "washout"},
        ),
        (Nodule(CENTRE, 60, (45, 5), None, 0.3, dead_in_middle=True), {"aphe"}),
        (Nodule(CENTRE, 70, (-15, 8), rim_hu=(45, 5)), set()),
        (Nodule(CENTRE, 30, (-15, 8), rim_hu=(45, -25)), set()),
        (Nodule(CENTRE, 30, (-60, -100)), set()),
    ],
)
def test_features_are_suggested_where_they_were_put(body, nodule, present):
    phases, liver, mask = with_nodule(body, nodule)
    signs, paint = enhancement.measure(phases, mask, liver & ~mask, ABDOMEN)
    answers = suggest(shipped_assistant(), signs, nodule.diameter_mm).answers
    assert {feature for feature, answer in answers.items() if answer is Answer.PRESENT} == present
    assert len(signs) < 10
    if "aphe" in present and not nodule.mosaic_hu:
        assert dice(paint & enhancement.Paint.APHE > 0, mask) > 0.5
    assert not (paint & enhancement.Paint.PARENCHYMA)[mask].any()


def test_a_missing_phase_makes_a_feature_not_assessable(body):
    phases, liver, mask = with_nodule(body, Nodule(CENTRE, 16, (45, 5)))

    def answers(*kept):
        signs, _ = enhancement.measure(
            {each: phases[each] for each in kept}, mask, liver & ~mask, ABDOMEN
        )
        found = suggest(shipped_assistant(), signs, 16, kept)
        return [*found.answers.values(), found.category]

    assert answers(*CONTRAST[1:]) == ["not assessable", "not assessable", "absent", "LR-NC"]
    assert answers(*CONTRAST[:2]) == ["present", "not assessable", "not assessable", "LR-NC"]


def test_a_classifier_fitted_to_earlier_signs_is_not_used_on_todays(body):
    phases, liver, mask = with_nodule(body, Nodule(CENTRE, 30, (45, -30), capsule_hu=35))
    signs, _ = enhancement.measure(phases, mask, liver & ~mask, ABDOMEN)
    earlier = {feature: replace(each, signs=[]) for feature, each in shipped_assistant().items()}
    answers = suggest(earlier, signs, 30).answers
    assert list(answers.values()) == ["not assessable", "not assessable", "present"]


def test_a_feature_that_is_likelier_than_not_is_never_called_absent():
    answers = map(Classifier([], 0, threshold=0.9).answer, (0.45, 0.6, 0.99))
    assert list(answers) == ["absent", "uncertain", "present"]


def outlined_from_its_box(phases, liver, mask):
    at = mask.sum(axis=(1, 2)).argmax()
    rows, columns = ((each.min() - 3, each.max() + 3) for each in np.nonzero(mask[at]))
    return outline_in_box(phases, liver, ABDOMEN, at, rows, columns)


def test_a_box_is_enough_for_a_lesion_seen_in_one_phase_alone(body):
    phases, liver, mask = with_nodule(body, Nodule(CENTRE, 24, (40, 0)))
    assert dice(outlined_from_its_box(phases, liver, mask), mask) > 0.8


def test_a_box_follows_a_lobed_lesion_whose_average_is_the_livers(body):
    phases, liver, mask = with_nodule(body, Nodule((-90, -15, 8), 50, (0, 0), mosaic_hu=40))
    lobe = Nodule((-72, 18, 8), 40, (0, 0), mosaic_hu=40)
    mask |= insert_nodule(phases, liver, ABDOMEN, lobe, np.random.default_rng(3))
    ovoid = outlined_from_its_box({}, liver, mask)
    assert dice(outlined_from_its_box(phases, liver, mask), mask) > dice(ovoid, mask) + 0.1


def test_drawing_a_lesion_again_replaces_an_outline_that_was_too_large(opened):
    study = opened()
    outline, labels = study.analysis.outlines[0], study.array("labels").copy()
    at = outline.widest_slice
    rows, columns = np.nonzero(study.array("outlines")[at] == 1)
    row = int(rows.mean())
    labels[at, row : row + 2, columns.max() - 2 : columns.max() + 15] = 2
    study.import_mask(nifti_bytes(as_image(labels, study.grid)))
    assert opened().analysis.outlines[0].diameter_mm > 45
    opened().outline_box(at, *((each.min() - 1, each.max() + 1) for each in (rows, columns)))
    redrawn = opened().analysis.outlines[0]
    assert redrawn.diameter_mm == pytest.approx(outline.diameter_mm, abs=5)
    assert redrawn.main_segment in ("5", "6", "7", "8")


def box_around(study, margin_px):
    """The slice, rows and columns of a box around the largest outline."""
    at = study.analysis.outlines[0].widest_slice
    sides = np.nonzero(study.array("outlines")[at] == 1)
    return at, *((each.min() - margin_px, each.max() + margin_px) for each in sides)


def test_a_box_inside_an_outline_replaces_it_and_can_be_undone(opened):
    before = opened()
    change = before.outline_box(*box_around(before, -6))
    assert "It replaces what was outline 1." in change.account
    assert opened().analysis.outlines[0].volume_ml < before.analysis.outlines[0].volume_ml
    opened().undo(change)
    assert opened().analysis.outlines == before.analysis.outlines


def test_a_rejected_outline_gives_back_what_it_covered(opened):
    before = opened()
    model, labels = before.array("model"), before.array("labels").copy()
    at = before.analysis.outlines[0].widest_slice
    labels[at - 3 : at + 3] = 2
    assert {0, 3} <= set(np.unique(model[at - 3 : at + 3]))
    before.import_mask(nifti_bytes(as_image(labels, before.grid)))
    opened().reject(1)
    assert opened().analysis.liver_ml == before.analysis.liver_ml
    assert ((opened().array("labels") == 3) == (model == 3)).all()


def test_mending_a_loose_outline_gives_back_the_lesion_that_it_swallowed():
    model = np.array([[[0, 1, 2, 2, 2, 1, 3, 1, 2, 1]]], np.uint8)
    loose, tight = np.full_like(model, 2), np.arange(10)[None, None] == 3
    for redrawn in (tight, None):
        labels = labels_without(loose, loose == 2, model, redrawn)
        assert labels.ravel().tolist() == [0, 1, 1, 1, 1, 1, 3, 1, 2, 1]


@pytest.mark.parametrize("sizes_mm", [(36, 40), (70,)])
def test_there_is_no_remnant_unless_each_large_lesion_has_an_outline_of_its_size(opened, sizes_mm):
    study = opened()
    reading = Reading(tuple(lesion(mm, "yyy", n) for n, mm in enumerate(sizes_mm, 1)))
    linked = study.with_links(reading, {1: study.analysis.outlines[0]}, {}, set())
    recorder(study.registry).reading(study.study.date, Modality.CT, linked)
    text = remnant_text(study.registry, history(study.registry), (2, 3))
    assert f"Lesion {len(sizes_mm)} has no outline of its size" in text


def test_the_board_follows_the_outlines_and_gives_no_remnant_without_one(opened):
    study = opened()
    registry, outline = study.registry, study.analysis.outlines[0]
    reading = study.with_links(Reading((lesion(36, "yyy"),)), {1: outline}, {}, set())
    recorder(registry).reading(study.study.date, Modality.CT, reading)
    other_side = remnant_text(registry, history(registry), (2, 3))
    assert ("leaves" in other_side, "not remove all of lesion 1" in other_side) == (True, True)
    study.reject(1)
    assert "Lesion 1 has no outline" in remnant_text(registry, history(registry), (2, 3))
    (kept,) = opened().with_links(reading, {}, {}, set()).lesions
    assert kept.imaged == reading.lesions[0].imaged

    opened().restore_outlines()
    recorder(registry).treatment(study.study.date, Therapy.RESECTION, "", TODAY, "Radiology")
    assert "earlier resection" in remnant_text(registry, history(registry), (2, 3))


def test_an_earlier_models_analysis_is_done_again_and_gains_its_segments(opened):
    study = opened()
    state = study.study.state.replace(ct_version(), "2-0123456789")
    arrays = {name: each for name, each in study.analysis.arrays.items() if name != "territories"}
    earlier = replace(study.analysis, slices_state=state, arrays=arrays, segment_volumes={})
    ct_analyses.save(study.registry, replace(study.study, state=state), earlier)
    assert studies_of(study.registry, study.study.patient_key)[0].analysis is None
    analysis = opened().analysis
    whole_ml = [each.whole_ml for each in analysis.segment_volumes.values()]
    assert (len(whole_ml), sum(whole_ml)) == (8, pytest.approx(analysis.liver_ml))


def test_a_study_goes_from_files_to_phases_outlines_and_signs(opened):
    analysis = opened().analysis
    assert [analysis.phases[each][-1] for each in CONTRAST] == ["1", "2", "3"]
    assert analysis.outlines[0].centre_mm == pytest.approx(CENTRE, abs=4)
    assert 24 < analysis.outlines[0].diameter_mm < 38  # Of 36, since a bright capsule is left out.
    assert (
        lirads_assistant.in_use(opened().registry).suggest(analysis, analysis.outlines[0]).category
        == "LR-5"
    )


def test_a_readers_changes_hold_and_a_mask_survives_the_round_trip(opened):
    first = opened()
    exported = first.export_mask()
    first.reject(1)
    with pytest.raises(RefusedError, match="just changed"):
        first.reject(1)
    assert len(opened().analysis.outlines) == len(first.analysis.outlines) - 1
    assert opened().analysis.arrays["arterial"] == first.analysis.arrays["arterial"]
    opened().import_mask(exported)
    assert opened().analysis.outlines == first.analysis.outlines

    elsewhere = as_image(first.array("labels"), replace(first.grid, origin_mm=(500, 0, 0)))
    binary = as_image((first.array("outlines") == 1).astype(np.uint8), first.grid)
    for data, why in (
        (nifti_bytes(elsewhere), "another CT"),
        (nifti_bytes(binary), "label 2"),
        (b"junk", "NIfTI"),
    ):
        with pytest.raises(RefusedError, match=why):
            opened().import_mask(data)
    with pytest.raises(RefusedError, match="one series only"):
        opened().confirm_phases(dict.fromkeys(first.analysis.phases.values(), Phase.PORTAL))
    opened().confirm_phases({first.analysis.phases[Phase.PORTAL]: Phase.PORTAL})
    assert set(opened().analysis.outlines[0].signs) == set(SIGNS[Feature.CAPSULE])


def test_answers_changed_after_seeing_a_suggestion_do_not_teach_the_model(opened):
    study = opened()
    links = {1: study.analysis.outlines[0]}
    (first,) = study.with_links(Reading((lesion(36, "ynn"),)), links, {}, set()).lesions
    (second,) = study.with_links(Reading((lesion(36, "yyy"),)), links, {1: first}, {1}).lesions
    (prompted,) = study.with_links(Reading((lesion(36, "yyy"),)), links, {}, {1}).lesions
    assert (second.imaged.unaided, prompted.imaged.unaided) == (first.features, None)

    day = study.study.date
    recorder(study.registry).reading(day, Modality.CT, Reading((first,)))
    (report,) = history(study.registry).reports
    remove(study.registry, TESTER, "reports", [report.fact_id], "To type it again")
    (again,) = study.with_links(Reading((lesion(36, "yyy"),)), links, {}, set()).lesions
    assert again.imaged.unaided is None


def test_a_real_registry_refuses_the_phantom(registry):
    file = phantom_ct("007", date(2026, 6, 1))[0]
    assert "simulated" in reasons(bring(registry, {"a": file.read()}))


def test_the_threshold_is_the_most_specific_with_enough_sensitivity():
    cases, others = [0.1, 0.6, 0.7, 0.8, 0.9], [0.05, 0.3, 0.5, 0.65]
    truth = np.array([True] * 5 + [False] * 4)
    assert 0.5 < assistant_training.most_specific_threshold(np.array(cases + others), truth) <= 0.6


def test_kappa_is_scikit_learns():
    called, truth = np.random.default_rng(0).random((2, 200)) < [[0.4], [0.3]]
    called |= truth & (np.arange(200) % 2 == 0)
    found = assistant_training.agreement(called, truth, np.arange(200) // 2)
    assert (found.kappa.value, found.sensitivity.value) == pytest.approx(
        (cohen_kappa_score(called, truth), called[truth].mean())
    )


@pytest.mark.parametrize("signal", [3, 0])
def test_the_assistant_is_refitted_on_readers_answers_and_used_only_if_it_agrees(tmp_path, signal):
    rng, db = np.random.default_rng(0), ("--db", tmp_path / "r.duckdb")
    with Registry(db[1]) as registry:
        bring(
            registry,
            "patient_id,birth_date,cirrhosis\n"
            + "".join(f"P{n},1960-01-01,yes\n" for n in range(30)),
        )
    assert "Training needs" in cli("train", "lirads", *db)[1]["error"]

    def observation(number):
        found = lesion(25, "".join(rng.choice(["y", "n"], 3)), number)
        signs = {
            name: rng.normal(signal * (found.features[f] is Answer.PRESENT))
            for f, names in SIGNS.items()
            for name in names
        }
        return replace(found, imaged=Imaged((0, 0, 0), {}, signs, found.features))

    with Registry(db[1]) as registry:
        for n in range(30):
            recorder(registry, f"P{n}").reading(
                TODAY, Modality.CT, Reading(tuple(map(observation, range(1, 5))))
            )
        lirads_assistant.set_order(registry, TESTER, ReadingOrder.TRIAGE_BY_DOUBT)
        assert lirads_assistant.in_use(registry).order is ReadingOrder.ADD_ON
    code, trained = cli("train", "lirads", "--activate", "--by", "Dr Reader", *db)
    kappa = trained["features"]["washout"]["kappa"]
    assert (code, trained["observations"], kappa["low"] > 0.5) == (
        int(not signal),
        120,
        bool(signal),
    )
    with Registry(db[1]) as registry:
        used = lirads_assistant.in_use(registry)
    assert (used.order is ReadingOrder.TRIAGE_BY_DOUBT, "not validated" not in used.standing) == (
        bool(signal),
    ) * 2
    assert (
        trained["orders"]["add_on"]["left_to_the_reader"]
        == 1
        > trained["orders"]["triage_by_doubt"]["left_to_the_reader"]
    )
