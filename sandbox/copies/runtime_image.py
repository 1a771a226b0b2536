"""The image that all copies share, built from the Dockerfile when it is missing."""

import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from docker.errors import APIError

from sandbox.copies import layers
from sandbox.copies.engine import asking
from sandbox.copies.mirrors import host_settings
from sandbox.copies.roster import state_folder
from sandbox.errors import SandboxError
from sandbox.recording.disk import alone

Say = Callable[[str], None]

PACKAGE = Path(__file__).parent.parent
# A wheel carries the recipes inside the package, and a checkout has them at its root.
RECIPES = next(f for f in (PACKAGE / "_recipes", PACKAGE.parent) if (f / "Dockerfile").exists())
DEBIAN = "debian:bookworm-slim"
STAND_IN = "sandbox-base:bookworm"
SYSTEM_FILES = ("system.sh", "requirements.txt", "healthy")


def runtime_image(say: Say) -> str:
    """Its tag, which follows from its contents: a new release of sandbox gets a new image."""
    early, last = (RECIPES / "Dockerfile").read_bytes().split(b"FROM system ")
    system_files: layers.Files = {"Dockerfile": early} | {
        f"images/{name}": RECIPES / "images" / name for name in SYSTEM_FILES
    }
    system = f"sandbox-system:{layers.fingerprint(system_files)}"
    # The legacy builder would go through every stage again, so it is given the last one alone.
    runtime_files = _source() | {"Dockerfile": f"FROM {system} ".encode() + last}
    runtime = f"sandbox-runtime:{layers.fingerprint(runtime_files)}"
    if not layers.inspect(runtime):
        with alone(state_folder() / "build.lock"):
            if not layers.inspect(system):
                _build_system(system_files, system, say)
            if not layers.inspect(runtime):
                layers.build(runtime_files, runtime, network_mode="none", use_config_proxy=False)
    return runtime


def _source() -> dict[str, Path | bytes]:
    files = layers.files_below(PACKAGE / "recording", "sandbox/recording")
    files |= layers.files_below(PACKAGE / "runtime", "sandbox/runtime")
    return files | {f"sandbox/{name}": PACKAGE / name for name in ("__init__.py", "errors.py")}


def _build_system(files: layers.Files, tag: str, say: Say) -> None:
    settings = host_settings()
    base = _base(settings, say)
    say("Building the runtime image that all copies share. This takes a few minutes, once.")
    with_host = {**files, **{f"images/host/{name}": text for name, text in settings.items()}}
    # The host's network, because its proxy or mirror may listen on loopback.
    options = {"buildargs": {"BASE": base}, "network_mode": "host"}
    assembly = tag.replace("system", "assembly")
    layers.build(with_host, assembly, target="assembly", **options)
    try:
        layers.build(with_host, tag, **options)
    finally:
        with asking("remove the stage that held the host's settings") as engine:
            engine.remove_image(assembly)


def _base(settings: dict[str, bytes], say: Say) -> str:
    for known in (DEBIAN, STAND_IN):
        if layers.inspect(known):
            return known
    with asking(f"pull {DEBIAN}") as engine, suppress(APIError):
        engine.pull(DEBIAN)
    if layers.inspect(DEBIAN):
        return DEBIAN
    say(f"No registry gives {DEBIAN}, so the base image is made from Debian's packages.")
    _bootstrap(settings)
    return STAND_IN


def _bootstrap(settings: dict[str, bytes]) -> None:
    with tempfile.TemporaryDirectory() as scratch, asking("import the base image") as engine:
        for name, content in settings.items():
            Path(scratch, name).write_bytes(content)
        tar = f"{scratch}/base.tar"
        script = ["sh", str(RECIPES / "images" / "base.sh"), tar, scratch]
        done = subprocess.run(script, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode:
            raise SandboxError(
                f"The base image could not be pulled or made:\n{done.stderr[-1500:].strip()}",
                f"Load {DEBIAN} from a machine that has it (`docker save`), or use --local.",
            )
        engine.import_image_from_file(tar, *STAND_IN.split(":"))
