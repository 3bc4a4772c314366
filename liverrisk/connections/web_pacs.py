"""A PACS that speaks DICOMweb: QIDO-RS to search, and WADO-RS to fetch (PS3.18)."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus
from typing import Any, cast

import requests
from dicomweb_client.web import DICOMwebClient
from pydicom import Dataset
from pydicom.datadict import tag_for_keyword

from liverrisk.connections.pacs import (
    MOST_ANSWERS,
    SERIES_KEYS,
    STUDY_KEYS,
    InterruptedPacsError,
    Keep,
    PacsError,
    PacsSession,
    ShutOutError,
)
from liverrisk.settings.connections import Pacs

_PAGE = 500
_CONNECT_SECONDS, _LONGEST_WAIT_SECONDS = 10, 60
_BUSY = (408, 429, 502, 503, 504)
_SHUT_OUT = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
_INSTANCE_KEYS = ("SOPInstanceUID",)


class WebPacs(PacsSession):
    """Fetches a file at a time, so that a missing one is noticed and costs only itself."""

    def __init__(self, pacs: Pacs) -> None:
        super().__init__()
        self._url, self._http = pacs.url.rstrip("/"), requests.Session()
        # Patients' IDs go to this address alone: through no proxy, and after no redirect.
        self._http.trust_env, self._http.max_redirects = False, 0
        self._http.verify = str(pacs.authority) if pacs.authority else True
        if pacs.certificate:
            self._http.cert = (str(pacs.certificate), str(pacs.key))
        if pacs.user and pacs.password:
            self._http.auth = (pacs.user, pacs.password.get_secret_value())
        if pacs.token:
            self._http.headers["Authorization"] = f"Bearer {pacs.token.get_secret_value()}"
        timeouts = (min(_CONNECT_SECONDS, pacs.timeout_seconds), pacs.timeout_seconds)
        self._client = DICOMwebClient(self._url, self._http, permissive_uid=True, timeout=timeouts)
        self._client.set_http_retry_params(retry=False)  # `patiently` does it, for both protocols.

    def close(self) -> None:
        super().close()
        self._http.close()

    def _studies_of(self, patient_id: str) -> list[Dataset]:
        matching = {"PatientID": patient_id}
        return self._all(
            partial(self._client.search_for_studies, search_filters=matching), STUDY_KEYS
        )

    def _series_of(self, study_uid: str) -> list[Dataset]:
        return self._all(partial(self._client.search_for_series, study_uid), SERIES_KEYS)

    def _retrieve(self, keep: Keep, study_uid: str, series_uid: str, instance_uid: str) -> int:
        wanted = [instance_uid]
        if not instance_uid:
            search = partial(self._client.search_for_instances, study_uid, series_uid)
            wanted = [str(each.SOPInstanceUID) for each in self._all(search, _INSTANCE_KEYS)]
        missing = 0 if wanted else 1
        for each in wanted:
            stream = io.BytesIO()
            try:
                with self._asking():
                    self._client.retrieve_instance(study_uid, series_uid, each).save_as(stream)
            except (InterruptedPacsError, ShutOutError):
                raise
            except PacsError:
                missing += 1
            else:
                keep(stream.getvalue())
        return missing

    def _all(self, search: Callable[..., list[Any]], keys: tuple[str, ...]) -> list[Dataset]:
        """Every page of a search. The first of `keys` is the UID that tells its answers apart.

        A server may give fewer than were asked for and still have more, so only a page with
        nothing new ends it.
        """
        tags = [f"{tag_for_keyword(each):08X}" for each in keys]
        found: dict[str, Dataset] = {}
        offset = 0
        while offset <= MOST_ANSWERS:
            with self._asking():
                page = [
                    Dataset.from_json({tag: each[tag] for tag in tags if tag in each})
                    for each in search(limit=_PAGE, offset=offset, fields=tags)
                ]
                new = {str(each[keys[0]].value): each for each in page}
            if new.keys() <= found.keys():
                return list(found.values())
            found |= new
            offset += len(page)
        raise PacsError(f"The PACS gave over {MOST_ANSWERS:,} answers to one search.")

    @contextmanager
    def _asking(self) -> Iterator[None]:
        """Turn whatever goes wrong into a `PacsError`. The library's words would quote an ID."""
        if self.is_closed.is_set():
            raise InterruptedPacsError("LiverRisk is stopping.")
        try:
            yield
        except requests.HTTPError as error:
            raise self._failure(cast(requests.Response, error.response)) from error
        except requests.TooManyRedirects as error:
            raise ShutOutError(f"{self._url} redirects. Give the address it leads to.") from error
        except requests.exceptions.SSLError as error:
            raise ShutOutError(f"TLS with {self._url} failed. Is its authority named?") from error
        except requests.JSONDecodeError as error:
            raise ShutOutError(f"{self._url} does not answer in DICOMweb's JSON.") from error
        except requests.RequestException as error:
            raise InterruptedPacsError(f"{self._url} does not answer, or hung up.") from error
        except Exception as error:
            raise PacsError("The PACS gave an answer that cannot be read.") from error

    def _failure(self, response: requests.Response) -> PacsError:
        code = f"HTTP {response.status_code}"
        if response.status_code in _SHUT_OUT:
            return ShutOutError(f"{self._url} does not accept the user or token ({code}).")
        if response.status_code not in _BUSY:
            return PacsError(f"{self._url} failed a request ({code}).")
        if (seconds := response.headers.get("Retry-After", "")).isdecimal():
            self.is_closed.wait(min(int(seconds), _LONGEST_WAIT_SECONDS))
        return InterruptedPacsError(f"The PACS is too busy ({code}).")
