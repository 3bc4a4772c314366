import pytest

from liverrisk.records.errors import RefusedError
from liverrisk.workflows.connections import Connections
from tests.support.connections import set_up

FEEDS = """[dicom]
port = 11112
ae_title = "LIVERRISK"
[dicom.senders]
SCANNER = "127.0.0.1"
[hl7]
port = 2575
senders = ["127.0.0.1"]
"""


def test_nothing_listens_by_default(registry, monkeypatch, tmp_path):
    assert Connections(registry, set_up(monkeypatch, tmp_path, ""), "127.0.0.1").feeds == []


def test_a_feed_has_the_servers_host_unless_it_has_its_own(registry, monkeypatch, tmp_path):
    chosen = set_up(monkeypatch, tmp_path, FEEDS + 'host = "127.0.0.2"')
    feeds = Connections(registry, chosen, "127.0.0.3").feeds
    assert [(each.host, each.settings.port) for each in feeds] == [
        ("127.0.0.3", 11112),
        ("127.0.0.2", 2575),
    ]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[hl7]\nport = 2575", "hl7.senders: Field required"),
        ("[hl7]\nsenders = []", "senders' own addresses"),
        ('[hl7]\nsenders = ["0.0.0.0/0"]', "senders' own addresses"),
        ('[hl7]\nsenders = ["lab.example"]', "give an IP address"),
        ('[hl7]\nport = 8501\nsenders = "127.0.0.1"', "a port of their own"),
        ('[dicom]\nae_title = "SEVENTEEN_LETTERS"', "1 to 16"),
        ('[dicom]\nsender = "127.0.0.1"', "dicom.sender: Extra inputs"),
        ('[pacs]\nhost = "pacs"', "takes host, port and ae_title"),
        ('[pacs]\nhost = "pacs"\nae_title = "P"\nprotocol = "C-MOVE"', r"needs \[dicom\]"),
        ('[pacs]\nurl = "http://pacs/web"\ntoken = "hunter2"', "must start with https"),
        ('[pacs]\nurl = "https://me:hunter2@pacs/web"', "not in the url"),
        ('[scoring]\nscheduler = "tcp://cluster:8786"', "give tls://"),
    ],
)
def test_a_mistake_is_named(monkeypatch, tmp_path, text, complaint):
    with pytest.raises(RefusedError, match=complaint) as refusal:
        set_up(monkeypatch, tmp_path, text)
    assert "hunter2" not in str(refusal.value)
