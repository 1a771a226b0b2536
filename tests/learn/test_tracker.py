"""An issue tracker: tabs with counts, menus beside the list, a mixed timeline, two buttons."""

import re
from html import unescape
from itertools import count

import pytest
from flask import Flask, redirect, render_template_string, request

from tests.learn.copies import ask, learned, recorded

ORIGIN = "http://tracker.test"
TITLES = ["Gate sticks", "Lamp hums", "Pump leaks", "Bell & rope", "Door squeaks", "Tap drips"]
TITLES += ["Roof moss", "Loose rail", "Fan rattles", "Cold porch", "Dim stairs"]
GOALS = {1: "Spring fair", 2: "Harvest day", 3: "Winter works"}
FOOT = "<footer>Took <strong>{{ took }}ms</strong></footer></body></html>"
LIST = """<html><body><nav>
<a href="?state=open{{ rest }}">{{ open }} Open</a>
<a href="?state=closed{{ rest }}">{{ closed }} Closed</a></nav>
<div class="bar"><div class="dropdown"><span>Goal</span><div class="menu">
<a class="item" href="?state={{ state }}&goal=0">No goal</a>{% for id, name in goals.items() %}
<a class="item" data-id="{{ id }}" href="?state={{ state }}&goal={{ id }}">{{ name }}</a>
{% endfor %}</div></div></div>
<div class="list">{% for id, issue in issues %}<div class="row"><i class="{{ issue.state }}"></i>
<a href="/issues/{{ id }}">{{ issue.title }}</a><span>#{{ id }}</span>
<small>{{ goals.get(issue.goal, "") }}</small></div>{% endfor %}</div>"""
ISSUE = """<html><body><h1>{{ issue.title }}</h1><i class="{{ issue.state }}"></i>
<input type="hidden" name="goal_id" value="{{ issue.goal }}">
<div class="timeline">{% for id, text, event in issue.entries %}
{% if text %}<div class="entry comment" id="entry-{{ id }}"><article><header><b>ana</b></header>
<p>{{ text }}</p></article></div>
{% else %}<div class="entry event" id="entry-{{ id }}"><span>{{ event }}</span></div>{% endif %}
{% endfor %}</div>"""


def tracker():
    app, ids, ticks = Flask(__name__), count(1), count()
    issues = {
        n: {"title": title, "goal": n % 4, "state": "open" if n % 3 else "closed", "entries": []}
        for n, title in enumerate(TITLES, 1)
    }
    for n, issue in issues.items():
        issue["entries"] += [(next(ids), f"Seen {k + n} times", "") for k in range(n % 3)]
        issue["entries"] += [(next(ids), "", "closed this")] * (issue["state"] == "closed")

    def page(template, **values):
        took = next(ticks) * 7 % 23 + 2
        return render_template_string(template + FOOT, goals=GOALS, took=took, **values)

    @app.get("/issues")
    def listed():
        state, goal = request.args.get("state", "open"), request.args.get("goal")
        rows = [row for row in issues.items() if goal in (None, str(row[1]["goal"]))]
        tabs = {s: sum(row[1]["state"] == s for row in rows) for s in ("open", "closed")}
        shown = [row for row in rows[::-1] if row[1]["state"] == state]
        rest = f"&goal={goal}" if goal else ""
        return page(LIST, issues=shown, state=state, rest=rest, **tabs)

    @app.get("/issues/<int:n>")
    def shown(n):
        return page(ISSUE, issue=issues[n])

    @app.post("/issues/<int:n>/comments")
    def comment(n):
        if order := request.form.get("status"):
            issues[n]["state"] = "closed" if order == "close" else "open"
        event = {"close": "closed this", "reopen": "reopened this"}.get(order, "")
        issues[n]["entries"].append((next(ids), request.form["text"], event))
        return {"redirect": f"/issues/{n}"}

    @app.post("/issues/<int:n>/goal")
    def move(n):
        issues[n]["goal"] = int(request.form["goal_id"])
        return redirect(f"/issues/{n}")

    return app.test_client()


def session():
    lists = [("GET", f"/issues{query}") for query in ("", "?state=open", "?state=closed")]
    lists += [("GET", f"/issues?state={s}&goal={g}") for s in ("open", "closed") for g in (1, 2)]
    yield from [*lists, *lists[:1], *(("GET", f"/issues/{n}") for n in range(1, 12))]
    writes = [(n, "comments", {"text": f"Looked at it on day {n}"}) for n in (1, 4, 9)]
    writes += [(n, "comments", {"text": "", "status": "close"}) for n in (2, 4, 10)]
    writes += [(n, "comments", {"text": "", "status": "reopen"}) for n in (3, 4)]
    writes += [(n, "goal", {"goal_id": goal}) for n, goal in ((1, 2), (5, 0), (8, 3))]
    for n, action, fields in writes:
        yield from [("POST", f"/issues/{n}/{action}", fields), ("GET", f"/issues/{n}"), *lists]


@pytest.fixture(scope="module")
def recording():
    return recorded(tracker(), ORIGIN, session())


@pytest.fixture
def copy(recording, tmp_path):
    return learned(recording, tmp_path)


def read(page):
    found = re.findall(r'(?:href|value|class)="([^"]*)"|>([^<\n]+)<', unescape(page))
    return [(value, re.sub(r"\d+ms", "ms", text).strip()) for value, text in found]


@pytest.mark.parametrize("path", ["/issues/7", "/issues", "/issues?state=closed&goal=3"])
def test_after_new_writes_each_page_is_as_the_apps(copy, path):
    app = tracker()
    for action, fields in (
        ("comments", {"text": "Scraped <off> & dried"}),
        ("comments", {"text": "", "status": "close"}),
        ("goal", {"goal_id": 0}),
        ("goal", {"goal_id": 3}),
    ):
        expected = app.post(f"/issues/7/{action}", data=fields).status_code
        assert ask(copy, "POST", f"/issues/7/{action}", fields).status == expected
    assert read(ask(copy, "GET", path).text()) == read(app.get(path).text)


def test_a_comment_sent_with_the_close_button_was_never_recorded(copy):
    fields = {"text": "And that is that", "status": "close"}
    assert ask(copy, "POST", "/issues/7/comments", fields).status == 501


@pytest.mark.parametrize("query", ["state=all", "state=open&goal=0"])
def test_a_value_that_may_mean_all_or_none_is_refused(copy, query):
    assert ask(copy, "GET", f"/issues?{query}").status == 501
