"""What the benchmarks share: the command, a stopwatch, plain containers and HTTP by proxy."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import requests
import urllib3
from requests.adapters import HTTPAdapter

import sandbox

COMMAND = str(Path(sys.executable).with_name("sandbox"))
PATIENCE = 180


@dataclass(frozen=True)
class Row:
    what: str
    ours: str
    peer: str
    goal: str
    met: bool

    def __str__(self) -> str:
        cells = self.what, self.ours, self.peer, self.goal, "yes" if self.met else "no"
        return "| " + " | ".join(cells) + " |"


def run(*command: object, cwd: Path | None = None) -> str:
    done = subprocess.run([*map(str, command)], cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr}")
    return done.stdout.strip()


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def median_seconds(work: Callable[[], object], times: int) -> float:
    return statistics.median(seconds(work) for _ in range(times))


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"Gave up waiting after {PATIENCE} s.")
        time.sleep(0.01)


@contextmanager
def up(folder: Path, *options: object) -> Iterator[list[sandbox.Copy]]:
    words = "up", "--headless", "--detach", "--json", "--port", 0, *options
    told = json.loads(run(COMMAND, *words, cwd=folder))
    try:
        yield [sandbox.connect(copy["control"]) for copy in told]
    finally:
        run(COMMAND, "down", cwd=folder)


@contextmanager
def plain_container(image: str, *options: str) -> Iterator[sandbox.Copy]:
    """`docker run`, with none of sandbox's own options. Its name is the container's id."""
    ports = "-p", "127.0.0.1::9333", "-p", "127.0.0.1::8878"
    container = run("docker", "run", "-d", *ports, *options, image)
    try:
        listed = (line.split(" -> ") for line in run("docker", "port", container).splitlines())
        at = {inner: f"http://{outer}" for inner, outer in listed}
        copy = sandbox.Copy(container, "", at["9333/tcp"], at["8878/tcp"])
        wait_until(copy.healthy)
        yield copy
    finally:
        run("docker", "rm", "-f", container)


class Undelayed(HTTPAdapter):
    """urllib3 turns Nagle's algorithm on for proxies only, where it holds a body back for 40 ms."""

    def proxy_manager_for(self, proxy: str, **options: Any) -> Any:
        direct = urllib3.connection.HTTPConnection.default_socket_options
        return super().proxy_manager_for(proxy, socket_options=direct, **options)


def http_client(proxy: str = "") -> requests.Session:
    urllib3.disable_warnings()  # A copy makes its certificates as it starts.
    client = requests.Session()
    client.mount("http://", Undelayed())
    client.trust_env, client.verify = False, False
    client.proxies = {"http": proxy, "https": proxy} if proxy else {}
    return client


def processes_of(container: str) -> list[dict[str, str]]:
    """Each one's /proc status and memory. They are read from the host, which must be Linux."""
    found = []
    for pid in run("docker", "top", container, "-o", "pid").split()[1:]:
        text = run("cat", f"/proc/{pid}/status", f"/proc/{pid}/smaps_rollup")
        found.append(
            {
                words[0][:-1]: words[1]
                for line in text.splitlines()
                if len(words := line.split()) > 1
            }
        )
    return found


def megabytes(container: str, *kinds: str) -> float:
    """Those kinds of memory over all its processes, and the files in its /tmp, which is memory."""
    used = sum(int(process[kind]) for process in processes_of(container) for kind in kinds)
    files = run("docker", "exec", container, "df", "-k", "--output=used", "/tmp").split()[-1]
    return (used + int(files)) * 1024 / 1e6
