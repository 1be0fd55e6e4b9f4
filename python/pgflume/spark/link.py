"""How Spark's workers talk to the keeper: one line of JSON each way."""

from __future__ import annotations

import hmac
import json
import secrets
import socket
import socketserver
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

_LONGEST_REQUEST = 1 << 24
_PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class KeeperLink:
    host: str
    port: int
    secret: str = field(repr=False)

    def ask(self, question: str, **details: object) -> str:
        request = json.dumps({"question": question, "details": details})
        with socket.create_connection((self.host, self.port), _PATIENCE_SECONDS) as line:
            line.sendall(f"{self.secret}\n{request}\n".encode())
            line.settimeout(None)  # The answer may wait for a table's lock.
            with line.makefile("rb") as answers:
                answer = json.loads(answers.readline() or '{"error": "Spark\'s driver hung up"}')
        if "error" in answer:
            raise RuntimeError(answer["error"])
        return str(answer["answer"])


class LinkServer(socketserver.ThreadingTCPServer):
    """Answers those who know its secret, on threads of its own."""

    daemon_threads = True
    request_queue_size = socket.SOMAXCONN

    def __init__(self, address: str, public_host: str, answers: Mapping[str, Callable[..., str]]) -> None:
        self.address_family = socket.AF_INET6 if ":" in address else socket.AF_INET
        super().__init__((address.strip("[]"), 0), _Exchange)
        self.answers = answers
        self.link = KeeperLink(public_host.strip("[]"), self.socket.getsockname()[1], secrets.token_hex())
        threading.Thread(target=self.serve_forever, name="pgflume link", daemon=True).start()


class _Exchange(socketserver.StreamRequestHandler):
    timeout = _PATIENCE_SECONDS
    server: LinkServer

    def handle(self) -> None:
        expected = f"{self.server.link.secret}\n".encode()
        if not hmac.compare_digest(self.rfile.readline(len(expected)), expected):
            return
        try:
            request = json.loads(self.rfile.readline(_LONGEST_REQUEST))
            answer = {"answer": self.server.answers[request["question"]](**request["details"])}
        except Exception as failure:
            answer = {"error": str(failure)}
        self.wfile.write(json.dumps(answer).encode() + b"\n")
