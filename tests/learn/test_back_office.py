"""The habits of admin frameworks: keys in the query, return addresses, children in one cell."""

import pytest
from flask import Flask, redirect, render_template_string, request

from tests.learn.copies import ask, learned, recorded, sent

ORIGIN = "http://office.test"
NAMES = ["Oak chair", "Pine desk", "Elm stool", "Ash shelf", "Teak bench", "Birch bed"]
NAMES += ["Fir chest", "Yew bow"]
LIST = """<html><body><table><tr><th>Name</th><th>Stocked</th></tr>
{% for id, part in parts %}<tr><td><a href="/office/part/details/?id={{ id }}">{{ part.name }}</a>
</td><td><i title="stocked: {{ part.stocked|lower }}"></i></td></tr>{% endfor %}
</table></body></html>"""
PART = """<html><body><h1>{{ part.name }}</h1><a href="/office/room{{ part.room }}">Room</a>
<form method="post" action="/office/part/edit/?id={{ id }}"><input name="name" type="text"
value="{{ part.name }}"><input type="checkbox" name="stocked"{{ " checked" * part.stocked }}>
</form></body></html>"""
ROOM = "<html><body><h1>Room {{ room }}</h1><p>{{ names|join(', ') }}</p></body></html>"


def office():
    app = Flask(__name__)
    parts = {
        n: {"name": name, "stocked": n % 2 == 0, "room": n % 3 + 1}
        for n, name in enumerate(NAMES, 1)
    }

    @app.get("/office/part/")
    def listed():
        rows = list(parts.items())
        if "sort" in request.args:
            rows.sort(key=lambda row: row[1]["name"], reverse="desc" in request.args)
        return render_template_string(LIST, parts=rows)

    @app.get("/office/part/details/")
    def shown():
        id = int(request.args["id"])
        return render_template_string(PART, id=id, part=parts[id])

    @app.get("/office/room<int:room>")
    def room(room):
        names = [part["name"] for part in parts.values() if part["room"] == room]
        return render_template_string(ROOM, room=room, names=names)

    @app.post("/office/part/edit/")
    def edit():
        typed = {"name": request.form["name"], "stocked": "stocked" in request.form}
        parts[int(request.args["id"])].update(typed)
        return redirect("/office/part/")

    @app.post("/office/part/delete/")
    def delete():
        del parts[int(request.form["id"])]
        return redirect(request.referrer)

    return app.test_client()


def session():
    lists = ["/office/part/", "/office/part/?sort=0", "/office/part/?sort=0&desc=1"]
    looks = [("GET", path) for path in [*lists, *(f"/office/room{n}" for n in (1, 2, 3))]]
    yield from [*looks, *(("GET", f"/office/part/details/?id={n}") for n in range(1, 9))]
    for n, name in ((2, "Cedar desk"), (4, "Alder rack"), (5, "Lime bench")):  # None is ticked.
        details = "GET", f"/office/part/details/?id={n}"
        yield from [
            details,
            ("POST", f"/office/part/edit/?id={n}", {"name": name}),
            *looks,
            details,
        ]
    for n, page in zip((8, 1, 7), lists, strict=True):
        yield from [("POST", "/office/part/delete/", {"id": n}, page), *looks]


@pytest.fixture
def copy(tmp_path):
    return learned(recorded(office(), ORIGIN, session()), tmp_path)


def test_a_box_that_was_never_ticked_can_be(copy):
    fields = {"name": "Zebra <b>rug</b>", "stocked": "on"}
    assert ask(copy, "POST", "/office/part/edit/?id=3", fields).status == 302
    page = ask(copy, "GET", "/office/part/?sort=0&desc=1").text()
    first = page.partition("</a>")
    assert first[0].endswith("Zebra &lt;b&gt;rug&lt;/b&gt;")
    assert first[2].split('title="')[1].startswith("stocked: true")


def test_children_in_one_text_follow_a_deletion(copy):
    assert "Elm stool, Birch bed" in ask(copy, "GET", "/office/room1").text()
    copy.answer(sent(ORIGIN, "POST", "/office/part/delete/", {"id": 3}, "/office/part/"))
    assert "<p>Birch bed</p>" in ask(copy, "GET", "/office/room1").text()


def test_a_write_leads_back_only_to_the_kind_of_page_that_it_was_seen_to(copy):
    def delete(n, page):
        return copy.answer(sent(ORIGIN, "POST", "/office/part/delete/", {"id": n}, page)).response

    assert delete(3, "/office/part/?desc=1").header("location") == f"{ORIGIN}/office/part/?desc=1"
    assert delete(4, "/office/room2").status == 501
