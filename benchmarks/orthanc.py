"""A real PACS on loopback: Debian's Orthanc, with its DICOMweb plug-in."""

import io
import json
import os
import shutil
import subprocess
import time
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import pydicom
import requests
from pydicom import uid

from benchmarks.hospital import free_port

PROGRAM = shutil.which("Orthanc", path=f"{os.environ.get('PATH')}{os.pathsep}/usr/sbin")
PLUG_IN = Path("/usr/share/orthanc/plugins/libOrthancDicomWeb.so")
_START_SECONDS = 60


class Orthanc:
    """A PACS called ORTHANC, which knows LiverRisk at `moves_to`. It runs within a `with` block."""

    def __init__(self, folder: Path, **options: Any) -> None:
        self.dicom_port, self.http_port, self.moves_to = free_port(), free_port(), free_port()
        self.url = f"http://127.0.0.1:{self.http_port}"
        self._http = requests.Session()
        self._http.trust_env = False
        self._http.auth = ("liverrisk", "secret")
        self._configuration = folder / "orthanc.json"
        folder.mkdir(parents=True, exist_ok=True)
        usual = {
            "StorageDirectory": str(folder),
            "IndexDirectory": str(folder),
            "SyncStorageArea": False,
            "Plugins": [str(PLUG_IN)],
            "HttpPort": self.http_port,
            "RemoteAccessAllowed": False,
            "AuthenticationEnabled": True,
            "RegisteredUsers": {"liverrisk": "secret"},
            "DicomPort": self.dicom_port,
            "DicomAet": "ORTHANC",
            "DicomCheckCalledAet": True,
            "DicomCheckModalityHost": True,
            "DicomAlwaysAllowStore": False,
            "DicomModalities": {"liverrisk": ["LIVERRISK", "127.0.0.1", self.moves_to]},
            "DicomWeb": {"Enable": True},
        }
        self._configuration.write_text(json.dumps(usual | options))

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        command = [str(PROGRAM), str(self._configuration)]
        self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        deadline = time.monotonic() + _START_SECONDS
        while True:
            assert self._process.poll() is None, "Orthanc stopped"
            assert time.monotonic() < deadline, "Orthanc did not start"
            with suppress(requests.ConnectionError):
                self.ask("GET", "system")
                return
            time.sleep(0.05)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        self._http.close()

    def ask(self, method: str, path: str, data: bytes | str | None = None) -> Any:
        """Call Orthanc's own REST interface."""
        answer = self._http.request(method, f"{self.url}/{path}", data=data, timeout=600)
        answer.raise_for_status()
        return answer.json()

    def add(self, files: Iterable[bytes]) -> None:
        stream = io.BytesIO()
        with zipfile.ZipFile(stream, "w") as archive:
            for number, data in enumerate(files):
                archive.writestr(f"{number}.dcm", data)
        self.ask("POST", "instances", stream.getvalue())

    def settings(self, protocol: str = "c-get", more: str = "") -> str:
        """The settings that connect LiverRisk to it. `more` goes under `[pacs]`."""
        if protocol == "dicomweb":
            place = f'url = "{self.url}/dicom-web"\nuser = "liverrisk"\npassword = "secret"'
        else:
            place = f'host = "127.0.0.1"\nport = {self.dicom_port}\nae_title = "ORTHANC"'
        moves = f"[dicom]\nport = {self.moves_to}\n" if protocol == "c-move" else ""
        return f'[pacs]\nprotocol = "{protocol}"\n{place}\n{more}\n{moves}'


def in_study(data: bytes, study: str, number: int, series: str = "", **tags: Any) -> bytes:
    """A DICOM file as this image of the study that is named `study`, with any other `tags` set."""
    dataset = pydicom.dcmread(io.BytesIO(data))
    dataset.StudyInstanceUID, dataset.SeriesInstanceUID, dataset.SOPInstanceUID = (
        uid.generate_uid(entropy_srcs=[study, part]) for part in ("", f"/{series}", f"#{number}")
    )
    for name, value in {"InstanceNumber": number, "StudyDescription": "US liver", **tags}.items():
        setattr(dataset, name, value)
    stream = io.BytesIO()
    dataset.save_as(stream, enforce_file_format=True)
    return stream.getvalue()
