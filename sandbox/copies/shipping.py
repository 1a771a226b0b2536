"""Sending an app's image to someone else, as a file or through a registry."""

import gzip
from pathlib import Path

from docker.errors import DockerException
from docker.utils import parse_repository_tag

from sandbox.copies import images
from sandbox.copies.engine import asking
from sandbox.copies.runtime_image import Say
from sandbox.recording.disk import replacing
from sandbox.recording.scrub.gate import require_confirmed
from sandbox.workspace import App


def save(app: App, file: Path, say: Say) -> images.Image:
    image = _confirmed_image(app, say)
    say(f"Writing {file}.")
    with replacing(file) as draft:
        _write(_with_version(image.tag), draft)
    return image


def push(app: App, reference: str, say: Say) -> None:
    images.name(_confirmed_image(app, say), reference)
    say(f"Pushing {reference}.")
    with asking(f"push {reference}", "Check the address, and `docker login`.") as engine:
        for event in engine.push(_with_version(reference), stream=True, decode=True):
            if "error" in event:
                raise DockerException(event["error"])
            if event.get("status") in ("Pushed", "Layer already exists"):
                say(f"  {event['id']}: {event['status'].lower()}")


def _confirmed_image(app: App, say: Say) -> images.Image:
    require_confirmed(app.recording)
    image = images.build_image(app, say=say)
    require_confirmed(app.recording)  # A capture may have added to it meanwhile.
    return image


def _write(reference: str, file: Path) -> None:
    packed = file.suffix in (".gz", ".tgz")
    with (
        asking(f"save {reference}") as engine,
        gzip.open(file, "wb", compresslevel=1) if packed else file.open("wb") as target,
    ):
        for chunk in engine.get_image(reference):
            target.write(chunk)


def _with_version(reference: str) -> str:
    """Given a bare name, Docker would send every version of it, also ones from before a scrub."""
    repository, version = parse_repository_tag(reference)
    return f"{repository}:{version or 'latest'}"
