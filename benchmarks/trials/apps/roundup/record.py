"""A coordinator at work in Roundup: read the backlog, search, filter, report, triage and reply."""


def follow(page, target):
    with page.expect_navigation():
        target.click()


def go(page, name):
    follow(page, page.get_by_role("navigation").get_by_role("link", name=name, exact=True).first)


def pick(page, title):
    follow(page, page.locator("table.list").get_by_role("link", name=title, exact=True))


def open_issue(page, title):
    go(page, "Show All")
    pick(page, title)


def save(page, note=None, **fields):
    form = page.locator("form[name=itemSynopsis]")
    for name, value in fields.items():
        if name == "title":
            form.locator("[name=title]").fill(value)
        else:
            form.locator(f"select[name={name}]").select_option(label=value)
    if note:
        form.locator("[name='@note']").fill(note)
    follow(page, form.get_by_role("button", name="Submit"))


def create(page, **fields):
    go(page, "Create New")
    save(page, **fields)


def search(page, words):
    page.fill("#search-text", words)
    follow(page, page.locator("#searchbox").get_by_role("button"))


def narrow(page, sort=None, descending=False, **fields):
    go(page, "Search")
    form = page.locator("form[name=itemSynopsis]")
    for name, value in fields.items():
        if name == "title":
            form.locator("[name=title]").fill(value)
        else:
            form.locator(f"select[name={name}]").select_option(label=value)
    if sort:
        form.locator(f"[name='@sort'][value={sort}]").check()
    form.locator("[name='@sortdir']").set_checked(descending)
    follow(page, form.get_by_role("button", name="Search"))


def read_each(page):
    for title in page.locator("table.list td > a").all_inner_texts():
        pick(page, title)
        page.go_back()


def session(page):
    page.fill("[name=__login_name]", "ines")
    page.fill("[name=__login_password]", "red-torch-42")
    follow(page, page.get_by_role("button", name="Login"))

    for name in ("Your Issues", "Show Unassigned", "Show All"):
        go(page, name)
    read_each(page)
    narrow(page, status="resolved")
    read_each(page)

    for words in ("dome", "FROST", "booking form", "grease", "trombone"):
        search(page, words)
    narrow(page, status="in-progress", assignedto="kenji")
    narrow(page, priority="bug", sort="title")
    narrow(page, priority="urgent", status="not resolved", sort="id", descending=True)
    narrow(page, assignedto="ines", sort="title", descending=True)
    narrow(page, assignedto="tobias", status="not resolved", sort="id")
    narrow(page, title="the")
    narrow(page, title="Tele", priority="wish")

    for fields in (
        {"title": "Car park gate will not lock", "priority": "urgent", "assignedto": "tobias",
             "note": "The bolt misses its hole."},
        {"title": 'Tea & biscuits for "Moon Week"', "priority": "wish", "note": "Crêpes too, if it's <20 people."},
        {"title": "Finder's crosshair is broken", "priority": "bug", "status": "in-progress", "assignedto": "ines",
             "note": "One thread has snapped."},
    ):
        create(page, **fields)
        go(page, "Show All")

    for title, fields in (
        ("Main mirror is dusty", {"status": "in-progress"}),
        ("Projector lamp flickers", {"priority": "critical", "assignedto": "kenji"}),
        ("Children's star map is out of print", {"note": "The printer wants 300 copies."}),
        ("Mount drifts after an hour", {"note": 'Is it the "worm" & wheel again?'}),
        ("Bench by the sundial", {"note": "A neighbour has offered oak."}),
        ("Roof leaks over the library", {"status": "resolved", "note": "Dry after a week of rain."}),
        ("Weather station reports no wind", {"title": "Wind gauge is frozen", "priority": "urgent",
                                                 "status": "testing", "assignedto": "maeve"}),
        ("Loan telescopes for schools", {"title": "Loan binoculars for schools", "priority": "feature",
                                             "assignedto": "ines", "note": "Cheaper, and no van."}),
        ("Car park gate will not lock", {"assignedto": "maeve", "status": "testing", "note": "Filed the hole wider."}),
        ("Finder's crosshair is broken", {"status": "resolved"}),
    ):
        open_issue(page, title)
        save(page, **fields)

    for name in ("Show All", "Your Issues", "Show Unassigned"):
        go(page, name)
    narrow(page, status="resolved")
    narrow(page, assignedto="maeve")
    search(page, "bolt")
    search(page, "printer")
