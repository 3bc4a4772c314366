"""Accept TCP connections from listed addresses only, within limits, for either feed's protocol.

An unlisted address is turned away before a byte of what it sends is read.
"""

import socket
import socketserver
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import ip_address
from typing import Any

from liverrisk import logs
from liverrisk.connections import tls, troubles
from liverrisk.records.connections import Connection
from liverrisk.records.errors import RefusedError
from liverrisk.settings.connections import Listening, Network

STALL_SECONDS = 60
"""A connection is closed if it stops for this long in the middle of something."""
_TEST_SECONDS, _POLL_SECONDS = 5, 0.1


def is_among(address: str, networks: Iterable[Network]) -> bool:
    """Whether an address is in any of these ranges."""
    return any(ip_address(address) in each for each in networks)


class Listener(socketserver.ThreadingTCPServer):
    """Listens from construction until `close`. A subclass speaks a protocol, in `converse`."""

    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # There, it would let two programs share a port.
    request_queue_size = 64

    def __init__(self, connection: Connection, limits: Listening, host: str) -> None:
        """Start listening. Raises `RefusedError` if the port or the TLS files cannot be used."""
        self.connection, self._limits = connection, limits
        self._lock = threading.Lock()
        self._open: set[socket.socket] = set()
        self._open_from: Counter[str] = Counter()
        self._next_turn: dict[str, float] = {}
        self._testers: dict[tuple[str, int], threading.Event] = {}
        try:
            self._tls = tls.for_listening(limits)
        except OSError as error:
            raise RefusedError(
                "Its certificate, key or authority cannot be read as PEM."
            ) from error
        try:
            self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
            super().__init__((host, limits.port), socketserver.BaseRequestHandler)
        except OSError as error:
            reason = f"It cannot listen on {host}:{limits.port}: {error.strerror}."
            raise RefusedError(reason) from error
        threading.Thread(target=self.serve_forever, args=[_POLL_SECONDS], daemon=True).start()

    def admits(self, address: str) -> bool:
        """Whether that address may connect."""
        raise NotImplementedError

    def converse(self, peer: socket.socket, address: str) -> None:
        """Speak with an admitted sender until it has finished. Each has its own thread."""
        raise NotImplementedError

    def report(self, text: str) -> None:
        troubles.report(self.connection, text)

    def wait_turn(self, address: str) -> None:
        """Hold a sender to the limit on its rate. It is slowed, and nothing is refused."""
        with self._lock:
            now = time.monotonic()
            turn = max(self._next_turn.get(address, now), now)
            self._next_turn[address] = turn + 1 / self._limits.max_per_second
        time.sleep(turn - now)

    def close(self) -> None:
        """Stop listening, and cut the open connections. Senders resend what had no answer."""
        self.shutdown()
        self.server_close()
        with self._lock:
            for peer in self._open:
                with suppress(OSError):
                    peer.shutdown(socket.SHUT_RDWR)

    def test(self) -> None:
        """Connect to this listener, and raise `RefusedError` unless it notices."""
        host, port = str(self.server_address[0]), self._limits.port
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        with socket.socket(self.address_family) as tester:
            tester.settimeout(_TEST_SECONDS)
            tester.bind((host, 0))
            noticed = self._testers[tester.getsockname()[:2]] = threading.Event()
            if tester.connect_ex((host, port)) or not noticed.wait(_TEST_SECONDS):
                raise RefusedError(f"It did not answer on {host}:{port}.")

    def verify_request(self, request: Any, client_address: Any) -> bool:
        if tester := self._testers.pop(client_address[:2], None):
            tester.set()
            return False
        address = _plain(client_address[0])
        if not self.admits(address):
            self.report(f"{address} was turned away, since it is not among the senders.")
            return False
        with self._lock:
            if self._open_from[address] >= self._limits.max_connections:
                self.report(f"{address} was turned away, since it has max_connections open.")
                return False
            self._open_from[address] += 1
        return True

    def finish_request(self, request: Any, client_address: Any) -> None:
        address, peer = _plain(client_address[0]), request
        try:
            peer.settimeout(STALL_SECONDS)
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            peer.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
            if self._tls:
                peer = self._tls.wrap_socket(peer, server_side=True)
            with self._lock:
                self._open.add(peer)
            self.converse(peer, address)
        except OSError as error:
            stage = "its TLS handshake" if self._tls and peer is request else "its connection"
            self.report(f"{address}: {stage} failed ({error.strerror or 'it timed out'}).")
        except Exception as error:
            self.report(f"{address}: LiverRisk failed with {logs.loggable_error(error)}")
        finally:
            with self._lock:
                self._open.discard(peer)
                self._open_from[address] -= 1
            peer.close()


def _plain(address: str) -> str:
    """An address as the settings list it. An IPv6 socket puts a prefix on those of IPv4."""
    return address.removeprefix("::ffff:")
