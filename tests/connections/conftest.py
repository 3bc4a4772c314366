import pytest
import trustme

from liverrisk.connections import troubles


@pytest.fixture(autouse=True)
def no_earlier_troubles():
    troubles._troubles.clear()


@pytest.fixture
def authority(tmp_path):
    """Writes ca.pem, and tls.pem with a key and certificate for 127.0.0.1."""
    made = trustme.CA()
    made.cert_pem.write_to_path(tmp_path / "ca.pem")
    made.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "tls.pem")
    return made
