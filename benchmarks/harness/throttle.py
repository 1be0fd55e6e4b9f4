"""A proxy on loopback that caps what each connection brings from the server, as a long link does."""

import contextlib
import os
import socket
import socketserver
import threading
import time
from collections.abc import Iterator

BLOCK_BYTES = 128 << 10
# Makes up for sleeps that overshoot, yet lets an idle connection save up next to nothing.
BURST_SECONDS = 0.01


def relay(source: socket.socket, target: socket.socket, bytes_a_second: float) -> None:
    block = memoryview(bytearray(BLOCK_BYTES))
    due = 0.0
    with contextlib.suppress(ConnectionError):
        while size := source.recv_into(block):
            now = time.monotonic()
            due = max(due, now - BURST_SECONDS) + size / bytes_a_second
            if due > now:
                time.sleep(due - now)
            target.sendall(block[:size])
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_WR)


@contextlib.contextmanager
def capped_route(bytes_a_second: float) -> Iterator[str]:
    """Gives the conninfo words that reach the benchmarks' server through the cap."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            client = self.request
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with socket.socket(socket.AF_UNIX) as server:
                server.connect(f"{os.environ['PGHOST']}/.s.PGSQL.{os.environ['PGPORT']}")
                requests = threading.Thread(target=relay, args=(client, server, float("inf")))
                requests.start()
                relay(server, client, bytes_a_second)
                requests.join()

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever).start()
        try:
            port = proxy.server_address[1]
            yield f"host=127.0.0.1 port={port} sslmode=disable gssencmode=disable"
        finally:
            proxy.shutdown()
