import os
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from sandbox.capture.dom import record_with_dom
from sandbox.capture.session import Options
from sandbox.errors import SandboxError
from sandbox.recording import dom
from sandbox.recording.store import load
from sandbox.workspace import Settings, create_app


def test_a_persons_pages_are_kept_with_screenshots_and_no_password(
    clinic, chromium, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    app = create_app(Settings(f"{clinic.url}/login"), "clinic")
    file = app.folder / dom.FILE

    def screenshots():
        with closing(sqlite3.connect(file)) as db:
            return db.execute("SELECT count(screenshot) FROM snapshots").fetchone()[0]

    def person(session):
        session.page.get_by_label("User name").fill("dr.lee")
        session.page.get_by_label("Password").fill("test-password")
        while not screenshots():
            session.page.wait_for_timeout(50)
        session.page.get_by_role("button").click()
        session.page.get_by_text("Maria Alvarez").wait_for()

    record_with_dom(app, person, Options(probe=False, by_hand=True))
    with dom.opened(file) as kept:
        snapshots = list(kept.snapshots())
    [click] = [snapshot for snapshot in snapshots if snapshot.reason == "click"]
    assert "dr.lee" in str(click.tree)
    assert "['button', {'#target': ''}, 'Log in']" in str(click.tree)
    assert "Maria Alvarez" in str(snapshots[-1].tree)
    assert "test-password" not in str(snapshots)
    assert file.stat().st_mode & 0o777 == 0o600


def test_page_structure_that_cannot_be_stored_ends_the_capture_with_the_cause(
    clinic, chromium, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    app = create_app(Settings(f"{clinic.url}/login"), "clinic")
    add = dom.DomFile.add

    def add_to_a_full_file(file, snapshot):
        file._db.execute("PRAGMA max_page_count = 1")
        add(file, replace(snapshot, title=os.urandom(10_000).hex()))

    monkeypatch.setattr(dom.DomFile, "add", add_to_a_full_file)
    with pytest.raises(SandboxError, match=r"dom\.db cannot be used: database or disk is full"):
        record_with_dom(app, lambda session: session.page.reload(), Options(probe=False))
    assert load(app.recording).exchanges
