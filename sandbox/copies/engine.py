"""The Docker engine: reaching it, and turning its failures into errors with a next step."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import docker
from docker.errors import APIError, DockerException

from sandbox.errors import SandboxError
from sandbox.recording.disk import NO_ROOM, explained

SIDE_BY_SIDE = 8
"""How many copies start or stop at once."""


@cache
def client() -> docker.APIClient:
    try:
        return docker.from_env(timeout=600, max_pool_size=SIDE_BY_SIDE).api
    except DockerException as error:
        raise SandboxError(
            "No Docker engine answers.", "Start Docker, or run the copy with --local."
        ) from error


def available() -> bool:
    try:
        client()
    except SandboxError:
        return False
    return True


@contextmanager
def asking(to: str, next_step: str = "Run `sandbox doctor`.") -> Iterator[docker.APIClient]:
    """The engine, for a task that `to` names in the error if it fails."""
    try:
        yield client()
    except (DockerException, OSError) as error:  # A lost connection, or a full disk.
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            raise explained(error, f"Could not {to}") from error
        reason = error.explanation if isinstance(error, APIError) else error
        raise SandboxError(f"Could not {to}: {reason}", next_step) from error
