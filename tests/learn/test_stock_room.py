"""A small internal tool: messages that say no, amounts that move, and forms with two buttons."""

import re
from itertools import count

import pytest
from flask import Flask, abort, redirect, render_template_string, request

from tests.learn.copies import ask, learned, read, recorded

ORIGIN = "http://stock.test"
NAMES = ["Brass hinge", "Oak plank", "Lamp wick", "Tin tack", "Wax block", "Jute cord", "Zinc tray"]
NAMES += ["Felt pad", "Cork mat", "Iron hook", "Glue pot", "Silk tape"]
TOP = '<html><body>{% for text in said %}<div class="flash">{{ text }}</div>{% endfor %}'
LIST = """<table><tr><th>Name</th><th>Held</th></tr>{% for id, part in parts %}
<tr><td><a href="/parts/{{ id }}">{{ part.name }}</a></td><td>{{ part.held }}</td></tr>{% endfor %}
</table><p>In all: {{ parts | sum(attribute="1.held") }}</p></body></html>"""
PART = """<h1>{{ part.name }}</h1><span>{{ part.place | title }}</span>
<p>Counting took {{ took }} seconds</p><form method="post"><input name="name"
value="{{ part.name }}"></form></body></html>"""


def stock_room():
    app, said, keys, ticks = Flask(__name__), [], count(len(NAMES) + 1), count()
    parts = {
        n: {"name": name, "held": n * 37 % 50 + 9, "place": "loft" if n % 3 else "cellar"}
        for n, name in enumerate(NAMES, 1)
    }

    def page(template, **values):
        shown, said[:] = list(said), []
        return render_template_string(TOP + template, said=shown, **values)

    @app.get("/parts")
    def listed():
        asked = request.args
        rows = [row for row in parts.items() if row[1]["place"] == asked.get("place", "loft")]
        return page(LIST, parts=[row for row in rows if asked.get("q", "") in row[1]["name"]])

    @app.get("/parts/<int:n>")
    def shown(n):
        took = 40 + n * 3 + next(ticks) * (n == 1)
        return page(PART, part=parts.get(n) or abort(404), took=took)

    @app.post("/parts")
    def add():
        if name := request.form["name"]:
            parts[next(keys)] = {"name": name, "held": 0, "place": "loft"}
        said.append("Part added." if name else "The name cannot be empty.")
        return redirect("/parts")

    @app.post("/parts/<int:n>")
    @app.post("/parts/<int:n>/review")
    def edit(n):
        if "Delete" in request.form.values() or "Scrap" in request.form.values():
            del parts[n]
        else:
            parts[n]["name"] = request.form["name"]
        return redirect("/parts")

    @app.post("/parts/<int:n>/move")
    def move(n):
        parts[n]["held"] += int(request.form["amount"]) * (1 if request.form["way"] == "in" else -1)
        return redirect("/parts")

    return app.test_client()


def session():
    lists = [("GET", f"/parts{query}") for query in ("", "?place=loft", "?place=cellar")]
    yield from [*lists, *(("GET", f"/parts?q={word}") for word in ("in", "pad", "zz", "o"))]
    yield from (("GET", f"/parts/{n}") for n in (1, *range(1, 13)))
    writes = [("", {"name": name}, n) for n, name in enumerate(("Ash peg", "Lead shot"), 13)]
    writes += [("", {"name": ""}, 1), ("", {"name": "Pine lath"}, 15), ("", {"name": ""}, 1)]
    moves = ((1, 5, "in"), (2, 3, "out"), (3, 8, "in"), (4, 6, "out"), (6, 2, "in"), (7, 4, "out"))
    writes += [(f"/{n}/move", {"amount": amount, "way": way}, n) for n, amount, way in moves]
    for end, label, kept, gone in (
        ("", "Delete", (1, 2), (8, 9)),
        ("/review", "Scrap", (3,), (10,)),
    ):
        writes += [(f"/{n}{end}", {"name": f"Spare no. {n}", "submit": "Save"}, n) for n in kept]
        writes += [(f"/{n}{end}", {"name": NAMES[n - 1], "submit": label}, n) for n in gone]
    for path, fields, n in writes:
        yield from [("POST", f"/parts{path}", fields), *lists, ("GET", f"/parts/{n}")]


@pytest.fixture(scope="module")
def recording():
    return recorded(stock_room(), ORIGIN, session())


@pytest.fixture
def copy(recording, tmp_path):
    return learned(recording, tmp_path)


@pytest.mark.parametrize(
    ("path", "fields"),
    [
        ("/parts", {"name": "Nails that cannot bend"}),
        ("/parts", {"name": ""}),
        ("/parts/5/move", {"amount": 17, "way": "in"}),
        ("/parts/12/move", {"amount": 11, "way": "out"}),
        ("/parts/11", {"name": "Glue pot", "submit": "Delete"}),
    ],
)
def test_after_a_new_write_the_lists_are_as_the_apps(copy, path, fields):
    app = stock_room()
    assert ask(copy, "POST", path, fields).status == app.post(path, data=fields).status_code
    for listed in ("/parts", "/parts?place=cellar"):
        assert read(ask(copy, "GET", listed).text()) == read(app.get(listed).text)


def test_a_form_that_deletes_by_a_button_of_an_unknown_name_is_refused(copy):
    fields = {"name": "Wax block", "submit": "Scrap"}
    assert ask(copy, "POST", "/parts/5/review", fields).status == 501


def test_a_rows_own_duration_is_not_taken_for_the_time_of_an_answer(copy):
    ask(copy, "POST", "/parts/5/move", {"amount": 1, "way": "in"})
    assert re.search(r"took (55 seconds|\[not recorded\])", ask(copy, "GET", "/parts/5").text())


@pytest.mark.parametrize("typed", ["(size:10)", "%7B%22a%22%3A1%7D"])
def test_a_search_that_looks_like_a_structure_is_not_passed_over(copy, typed):
    assert ask(copy, "GET", f"/parts?q={typed}").status == 501
