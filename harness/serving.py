"""A `framegrep serve` process, and clients for it."""

import http.client
import json
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self
from urllib.parse import urlencode

from websockets.sync.client import ClientConnection, connect


def until[T](condition: Callable[[], T | None], seconds: float = 60) -> T:
    """Its first true value. The time limit is only for a run that has gone wrong."""
    end = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > end:
            raise TimeoutError(f"waited {seconds:g} s")
        time.sleep(0.05)
    return value


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self) -> Any:
        return json.loads(self.body)


class Served:
    def __init__(self, db: Path, *arguments: object, model: str = "builtin", token: str | None = None, port: int = 0):
        command = [sys.executable, "-m", "framegrep", "serve", "--db", db, "--port", port, "--model", model, *arguments]
        self._command, self.token = list(map(str, command)), token
        self.log = ""

    def __enter__(self) -> Self:
        variables = os.environ | ({"FRAMEGREP_TOKEN": self.token} if self.token else {})
        self.process = subprocess.Popen(self._command, stderr=subprocess.PIPE, text=True, env=variables)
        self._reader = threading.Thread(target=self._read_log, daemon=True)
        self._reader.start()
        until(lambda: "serving on" in self.log or not self._reader.is_alive())
        if not (found := re.search(r"serving on http://.*:(\d+)", self.log)):
            raise RuntimeError(self.log)
        self.port = int(found[1])
        self.url = f"http://127.0.0.1:{self.port}"
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        self.stop()
        if kind:
            print(self.log, file=sys.stderr)
        elif "Traceback" in self.log or "internal error" in self.log:
            raise RuntimeError(self.log)

    def stop(self) -> int:
        self.process.terminate()
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()
            self._reader.join(10)

    def _read_log(self) -> None:
        assert self.process.stderr
        with self.process.stderr as lines:
            for line in lines:
                self.log += line

    def _headers(self, more: Mapping[str, str] | None) -> dict[str, str]:
        return {**({"Authorization": f"Bearer {self.token}"} if self.token else {}), **(more or {})}

    def ask(self, line: str, body: object = None, headers: Mapping[str, str] | None = None, **query: object) -> Reply:
        """As in ask("GET /api/search", q="gate"). A trailing _ is dropped from a parameter's name."""
        method, path = line.split(" ", 1)
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            data = body if body is None or isinstance(body, bytes) else json.dumps(body)
            connection.request(method, path + _query(query), data, self._headers(headers))
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def get(self, path: str, **query: Any) -> Any:
        reply = self.ask(f"GET {path}", **query)
        if reply.status != 200:
            raise RuntimeError(f"{reply.status} {reply.body!r}")
        return reply.json

    def source(self, name: object) -> dict[str, Any]:
        return next((each for each in self.get("/api/sources")["sources"] if each["name"] == str(name)), {})

    def wait_for(self, name: object, state: str) -> dict[str, Any]:
        return until(lambda: source if (source := self.source(name)).get("state") == state else None)

    def alerts(self, headers: Mapping[str, str] | None = None, **query: object) -> ClientConnection:
        url = f"ws://127.0.0.1:{self.port}/ws/alerts{_query(query)}"
        return connect(url, additional_headers=self._headers(headers), proxy=None, max_queue=None)


def receive(socket: ClientConnection, seconds: float = 60) -> dict[str, Any]:
    message: dict[str, Any] = json.loads(socket.recv(seconds))
    return message


def _query(parameters: Mapping[str, object]) -> str:
    return "?" + urlencode({key.rstrip("_"): value for key, value in parameters.items()}, True) if parameters else ""
