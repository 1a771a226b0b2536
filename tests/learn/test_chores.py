"""Chores on boards: slugs after keys, verbs before them, groups, and two forms on one page."""

from datetime import date
from itertools import count

import pytest
from flask import Flask, abort, redirect, render_template_string, request

from tests.learn.copies import ask, learned, read, recorded

ORIGIN = "http://chores.test"
BOARDS = {1: ("Back yard", 2), 2: ("Top floor", 1), 3: ("Wine cellar", 1), 4: ("Bike shed", 2)}
WINGS = {1: "Indoors", 2: "Outdoors"}
VERBS = ["Sweep", "Paint", "Mend", "Oil", "Dust", "Wash"]
THINGS = ["the gate", "the stairs", "a shelf"]
MONTHS = ["Jan.", "Feb.", "March", "April", "May", "June", "July", "Aug.", "Sept.", "Oct."]
HOME = """<html><body>{% for wing, boards in wings %}<section><h3>{{ wing }}</h3><ul>
{% for id, name, address in boards %}<li><a href="{{ address }}">{{ name }}</a></li>{% endfor %}
</ul></section>{% endfor %}</body></html>"""
ROWS = """<html><body><h1>{{ title }}</h1><table><tr><th>Chore</th><th>Who</th><th>Mark</th></tr>
{% for id, chore in chores %}<tr><td><a href="/chores/{{ id }}/">{{ chore.title }}</a></td>
<td>{{ chore.who }}</td><td><form method="post" action="/tick/{{ id }}/"></form></td></tr>
{% endfor %}</table></body></html>"""
CHORE = """<html><body><h1>{{ chore.title }}</h1><p>Due: {{ due }}</p>
<p>Done: {{ "Yes" if chore.done else "No" }}</p><form method="post">
<input name="title" value="{{ chore.title }}"><input name="due" value="{{ chore.due }}"></form>
<ul>{% for remark in chore.remarks %}<li class="remark">{{ remark }}</li>{% endfor %}</ul>
<form method="post"><textarea name="body"></textarea></form></body></html>"""


def address(board, boards=BOARDS):
    return f"/boards/{board}/{boards[board][0].lower().replace(' ', '-')}/"


def chores_app():
    app, boards, keys = Flask(__name__), dict(BOARDS), count(19)
    titles = (f"{verb} {thing}" for thing in THINGS for verb in VERBS)
    chores = {
        n: {
            "title": title,
            "board": n % 4 + 1,
            "who": ("me", "lodger", "gardener")[n * 5 % 7 % 3],
            "done": n % 5 == 0,
            "due": date(2041, n % 10 + 1, n + 3),
            "remarks": ["Half is done.", "Needs a ladder."][: n % 3],
        }
        for n, title in enumerate(titles, 1)
    }

    def rows(title, **wanted):
        shown = [row for row in chores.items() if wanted.items() <= row[1].items()]
        return render_template_string(ROWS, title=title, chores=shown)

    @app.get("/")
    def home():
        links = {n: (n, name, address(n, boards)) for n, (name, _) in boards.items()}
        wings = [
            (wing, [links[n] for n in boards if boards[n][1] == key]) for key, wing in WINGS.items()
        ]
        return render_template_string(HOME, wings=wings)

    @app.post("/boards/new")
    def add_board():
        boards[len(boards) + 1] = request.form["name"], int(request.form["wing"])
        return redirect(address(len(boards), boards))

    @app.route("/boards/<int:n>/<words>/", methods=["GET", "POST"])
    def board(n, words):
        if request.path != address(n, boards):
            abort(404)
        if request.method == "GET":
            return rows(boards[n][0], board=n, done=False)
        typed = {"title": request.form["title"], "due": date.fromisoformat(request.form["due"])}
        chores[next(keys)] = {**typed, "board": n, "who": "me", "done": False, "remarks": []}
        return redirect(request.path)

    @app.get("/mine/")
    def mine():
        return rows("Mine", who="me", done=False)

    @app.route("/chores/<int:n>/", methods=["GET", "POST"])
    def chore(n):
        own = chores.get(n) or abort(404)
        if request.method == "GET":
            due = f"{MONTHS[own['due'].month - 1]} {own['due'].day}, {own['due'].year}"
            return render_template_string(CHORE, chore=own, due=due)
        if "add_comment" in request.form:
            own["remarks"].append(request.form["body"])
        else:
            own |= {"title": request.form["title"], "due": date.fromisoformat(request.form["due"])}
        return redirect(request.path)

    @app.post("/tick/<int:n>/")
    def tick(n):
        chores[n]["done"] = True
        return redirect("/mine/")

    return app.test_client()


LISTS = ["/", "/mine/", *map(address, BOARDS)]


def session():
    lists = [("GET", path) for path in LISTS]
    yield from [*lists, *(("GET", f"/chores/{n}/") for n in range(1, 19))]
    writes = [
        (address(board), {"title": title, "due": f"2041-0{board + 5}-1{board}", "board": board}, n)
        for n, board, title in ((19, 1, "Rake leaves"), (20, 3, "Cork it"), (21, 2, "Air the beds"))
    ]
    for n, title in ((2, "Stain the gate"), (7, "Scrub the stairs"), (13, "Empty a shelf")):
        writes += [(f"/chores/{n}/", {"title": title, "due": f"2041-0{n % 9}-02"}, n)]
    for n, body in ((3, "Ask next door."), (4, "The can is empty."), (8, "Use the blue tin.")):
        writes += [(f"/chores/{n}/", {"body": body, "add_comment": "Add Comment"}, n)]
    writes += [(f"/tick/{n}/", {}, n) for n in (2, 9, 19)]
    for path, fields, n in writes:
        yield from [("POST", path, fields), *lists, ("GET", f"/chores/{n}/")]
    for n, name, wing in ((5, "Guest room", 1), (6, "Herb bed", 2)):
        yield ("POST", "/boards/new", {"name": name, "wing": wing})
        yield from [("GET", address(n, {n: (name, wing)})), *lists]


@pytest.fixture(scope="module")
def recording():
    return recorded(chores_app(), ORIGIN, session())


@pytest.fixture
def copy(recording, tmp_path):
    return learned(recording, tmp_path)


@pytest.mark.parametrize(
    ("path", "fields", "result"),
    [
        (address(4), {"title": "Pump tyres", "due": "2041-09-30", "board": 4}, "/chores/19/"),
        ("/chores/6/", {"title": "Wax the gate", "due": "2041-02-28"}, "/chores/6/"),
        ("/chores/11/", {"body": "Mind the <cat>.", "add_comment": "Add Comment"}, "/chores/11/"),
        ("/tick/14/", {}, "/chores/14/"),
        ("/boards/new", {"name": "Coal hole", "wing": 2}, "/boards/5/coal-hole/"),
    ],
)
def test_after_a_new_write_the_pages_are_as_the_apps(copy, path, fields, result):
    app = chores_app()
    ours, theirs = ask(copy, "POST", path, fields), app.post(path, data=fields)
    assert (ours.status, ours.header("location")) == (theirs.status_code, theirs.location)
    for page in (*LISTS, result):
        assert read(ask(copy, "GET", page).text()) == read(app.get(page).text)


@pytest.mark.parametrize("words", ["delete", "top-floor"])
def test_other_words_after_a_key_are_refused(copy, words):
    assert ask(copy, "GET", f"/boards/1/{words}/").status == 501


def test_a_form_that_names_another_board_than_its_address_is_refused(copy):
    fields = {"title": "Pump tyres", "due": "2041-09-30", "board": 1}
    assert ask(copy, "POST", address(4), fields).status == 501


def test_a_time_of_day_is_not_taken_for_a_constant(tmp_path):
    app, notes = Flask(__name__), [("Bins are out", "6:41 by Jo"), ("Gas man came", "noon by Sam")]
    page = """<html><body><ul>{% for text, at in notes %}<li><a href="/notes/{{ loop.index }}">
    {{ text }}</a><small>{{ at }}</small></li>{% endfor %}</ul></body></html>"""

    @app.route("/notes", methods=["GET", "POST"])
    def board():
        if request.method == "GET":
            return render_template_string(page, notes=notes)
        notes.append((request.form["text"], "8:00 by me"))  # The minute in which it is recorded.
        return redirect("/notes")

    steps = [("GET", "/notes")]
    for text in ("Milk is off", "Key under mat", "Cat was fed"):
        steps += [("POST", "/notes", {"text": text}), ("GET", "/notes")]
    copy = learned(recorded(app.test_client(), ORIGIN, steps), tmp_path)
    ask(copy, "POST", "/notes", {"text": "Roof drips"})
    assert read(ask(copy, "GET", "/notes").text())[-2:] == ["Roof drips", "[not recorded]"]
