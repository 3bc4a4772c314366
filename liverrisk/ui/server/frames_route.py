"""The route from which the viewer fetches pixels: ultrasound frames, and CT or MRI slices.

An address holds the pixels' SHA-256, which only a page that has logged the view can give out.
Unlike Streamlit's media links, it works only for a live sign-in, and only while the image stands.
"""

from dataclasses import asdict

from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from liverrisk.records.errors import RefusedError, StorageError
from liverrisk.settings import MAX_FRAMES
from liverrisk.ui.server.startup import running_server
from liverrisk.workflows.ct.slice_runs import run_of_slices
from liverrisk.workflows.ultrasound.frames import opening_of, run_of_frames

FRAMES = "/frames/"


def address_of(patient_key: int, sha256: str) -> str:
    """Where a file's `Opening` is. `/N` after it gives a run of frames, from number N."""
    return f"{FRAMES}{patient_key}/{sha256}"


def volume_address(patient_key: int, name: str, sha256: str) -> str:
    """Where one of an analysis's arrays is. `/N` after it gives a run of slices, from number N."""
    return f"{FRAMES}volumes/{patient_key}/{name}/{sha256}"


def routes() -> list[Route]:
    file = FRAMES + "{patient_key:int}/{sha256}"
    return [
        Route(file, _answer),
        Route(file + "/{first:int}", _answer),
        Route(FRAMES + "volumes/{patient_key:int}/{name}/{sha256}/{first:int}", _answer_slices),
    ]


def _answer_slices(request: Request) -> Response:
    registry = running_server().registry
    registry.start_afresh()
    try:
        run = run_of_slices(registry, **request.path_params)
    except (RefusedError, StorageError) as error:
        return PlainTextResponse(str(error), 404)
    return Response(run, 200, {"Content-Encoding": "deflate"}, "application/octet-stream")


def _answer(request: Request) -> Response:
    registry, asked = running_server().registry, request.path_params
    registry.start_afresh()
    file = registry, asked["patient_key"], asked["sha256"]
    try:
        if "first" in asked:
            return JSONResponse({"frames": run_of_frames(*file, range(asked["first"], MAX_FRAMES))})
        return JSONResponse(asdict(opening_of(*file)))
    except (RefusedError, StorageError) as error:
        return PlainTextResponse(str(error), 404)
