"""A list with a filter language, pages that count from 0, and a pager that stops at its ends."""

import json
import re
from html import unescape

import pytest
from flask import Flask, redirect, render_template_string, request, url_for
from markupsafe import escape

from tests.learn.copies import ask, learned, recorded

ORIGIN, SIZE = "http://bureau.test", 4
NAMES = ["Pump manual", "Wine menu", "Kite leaflet", "Fire notice", "Spa menu", "Lease notice"]
NAMES += ["Toy manual", "Bar menu", "Oar & anchor", "Tax notice", "Inn's menu", "Fan manual"]
NAMES += ["Tea menu", "Gym notice"]
LIST = """<html><body><form><input type="hidden" name="filter" value="{{ filter }}"></form>
<table><tr><th>Name</th><th>Words</th></tr>{% for id, job in jobs %}
<tr><td><a href="/jobs/detail?pk={{ id }}">{{ job.name }}</a></td>
<td title="{{ job.words }}">{{ job.words }}</td></tr>{% endfor %}</table>
<p>Showing {{ start }} to {{ end }} of {{ total }}</p>
<a rel="prev" href="{{ before }}">Back</a><a rel="next" href="{{ after }}">On</a></body></html>"""
JOB = """<html><body><form method="post"><input type="text" name="name" value="{{ job.name }}">
<input type="text" name="words" value="{{ job.words }}"></form></body></html>"""


def bureau():
    app = Flask(__name__)
    jobs = {n: {"name": name, "words": n * 370 % 1300} for n, name in enumerate(NAMES, 1)}

    @app.get("/jobs/list")
    def listed():
        rows, page = list(jobs.items()), int(request.args.get("page", 0))
        if least := request.args.get("filter", "").partition("=")[2]:
            rows = [row for row in rows if row[1]["words"] > int(least)]
        rows = [row for row in rows if request.args.get("text", "") in row[1]["name"]]
        if "sort" in request.args:
            rows.sort(key=lambda row: row[1]["words"], reverse="desc" in request.args["sort"])
        shown, last = rows[page * SIZE :][:SIZE], max(len(rows) - 1, 0) // SIZE
        return render_template_string(
            LIST,
            jobs=shown,
            filter=request.args.get("filter", ""),
            start=page * SIZE + bool(shown),
            end=page * SIZE + len(shown),
            total=len(rows),
            before=url_for("listed", **{**request.args, "page": max(page - 1, 0)}),
            after=url_for("listed", **{**request.args, "page": min(page + 1, last)}),
        )

    @app.route("/jobs/detail", methods=["GET", "POST"])
    def detail():
        job = jobs[int(request.args["pk"])]
        if request.method == "POST":
            job.update(name=request.form["name"], words=int(request.form["words"]))
            return redirect("/jobs/list")
        return render_template_string(JOB, job=job)

    @app.get("/jobs/lookup")
    def lookup():
        spans = {id: f"<span>{escape(job['name'])}</span>" for id, job in jobs.items()}
        return [{"id": id, "name": jobs[id]["name"], "label": spans[id]} for id in jobs]

    return app.test_client()


def session():
    pages = [("GET", f"/jobs/list?page={n}") for n in range(4)]
    yield from [("GET", "/jobs/list"), *pages, ("GET", "/jobs/lookup")]
    queries = [f"filter=words__big%3D{least}" for least in (305, 615, 905, 5000)]
    queries += ["text=menu", "text=notice", "text=manual", "sort=words__asc", "sort=words__desc"]
    queries += [f"text=n&sort=words__asc&page={n}" for n in range(3)]
    yield from (("GET", f"/jobs/list?{query}") for query in queries)
    yield from (("GET", f"/jobs/detail?pk={n}") for n in range(1, 15))
    for n, name, words in ((2, "Cellar list", 41), (7, "Doll guide", 777), (9, "Boat rules", 1290)):
        yield "GET", f"/jobs/detail?pk={n}"
        yield "POST", f"/jobs/detail?pk={n}", {"name": name, "words": words}
        yield from [*pages, ("GET", f"/jobs/detail?pk={n}"), ("GET", "/jobs/lookup")]


@pytest.fixture(scope="module")
def recording():
    return recorded(bureau(), ORIGIN, session())


@pytest.fixture
def copy(recording, tmp_path):
    return learned(recording, tmp_path)


def read(page):
    return re.findall(r'(?:href|value)="([^"]*)"|>([^<\n]+)<', unescape(page))


@pytest.mark.parametrize(
    "query",
    [
        "filter=words__big%3D455&sort=words__desc&page=1",
        "text=a&page=2",
        "text=nothing",
        "sort=words__desc&page=3",
    ],
)
def test_a_new_query_after_a_new_write_gives_the_page_that_the_app_does(copy, query):
    app, fields = bureau(), {"name": "Map legend", "words": 999}
    app.post("/jobs/detail?pk=5", data=fields)
    ask(copy, "POST", "/jobs/detail?pk=5", fields)
    path = f"/jobs/list?{query}"
    assert read(ask(copy, "GET", path).text()) == read(app.get(path).text)


def test_a_row_right_on_a_bound_that_no_row_was_seen_on_is_unknown(copy):
    assert ask(copy, "GET", "/jobs/list?filter=words__big%3D741").status == 200
    assert ask(copy, "GET", "/jobs/list?filter=words__big%3D740").status == 501


def test_a_name_inside_markup_inside_json_stays_text(copy):
    ask(copy, "POST", "/jobs/detail?pk=1", {"name": "<b>Bold</b> & 'so'", "words": 5})
    [first, *_] = json.loads(ask(copy, "GET", "/jobs/lookup").text())
    assert first["label"] == "<span>&lt;b&gt;Bold&lt;/b&gt; &amp; &#39;so&#39;</span>"
