"""A hire clerk at work in Flask-AppBuilder: browse, filter, sort, page, add, edit and delete."""


def login(page):
    if page.locator("#password").count():
        page.fill("#username", "marta")
        page.fill("#password", "rosin-and-reeds")
        follow(page, page.locator("form [type=submit]"))


def follow(page, target):
    with page.expect_navigation():
        target.click()


def open_list(page, name):
    follow(page, page.locator(".navbar").get_by_role("link", name=name))


def turn(page):
    follow(page, page.locator(".pagination li.active + li a"))


def row(page, name):
    """The row, on this page of the list or a later one."""
    found = page.locator("tbody tr", has=page.locator("td:nth-child(2)").get_by_text(name, exact=True))
    while not found.count():
        turn(page)
    return found


def view(page, name):
    follow(page, row(page, name).locator("a", has_text="Show"))


def choose(page, field, label):
    """Through Select2's own list: the filter form listens to its events, not the select's."""
    field.locator("xpath=following-sibling::span[1]").locator(".select2-selection").click()
    page.locator(".select2-results").get_by_text(label, exact=True).click()


def save(page, **fields):
    for name, value in fields.items():
        if name == "branch":
            choose(page, page.locator("select#branch"), value)
        elif name == "insured":
            page.set_checked("#insured", value)
        else:
            page.fill(f"#{name}", value)
    follow(page, page.get_by_role("button", name="Save"))


def add(page, **fields):
    follow(page, page.locator(".well a", has_text="Add"))
    save(page, **fields)


def edit(page, current, **fields):
    follow(page, row(page, current).locator("a", has_text="Edit"))
    save(page, **fields)


def delete(page, name):
    row(page, name).locator("a", has_text="Delete").click()
    follow(page, page.locator("#modal-confirm-ok"))


def narrow(page, column, test, value):
    form = page.locator("#filter_form")
    if not form.is_visible():
        page.locator(".accordion-toggle", has_text="Search").click()
        page.wait_for_selector(".collapse.in #filter_form")
    form.get_by_role("button", name="Add Filter").click()
    form.locator(f"a.filter[name={column}]").click()
    line = form.locator(".filters tr").last
    choose(page, line.locator("select.filter-op"), test)
    if column == "branch":
        choose(page, line.locator("select.filter_val"), value)
    else:
        line.locator("input.filter_val").fill(value)
    follow(page, form.get_by_role("button", name="Search"))


def sort(page, column):
    follow(page, page.locator("thead").get_by_role("link", name=column))


def session(page):
    login(page)
    for name in ("Corn Exchange", "Quay & Market"):
        open_list(page, "Branches")
        view(page, name)
    for name in ("Alto saxophone", "Oboe d'amore", 'Viola 15"', "Bass clarinet", "Double bass", "Bodhrán"):
        open_list(page, "Instruments")
        view(page, name)

    for filters in (
        [("name", "Contains", "TENOR"), ("year", "Greater than", "1990")],
        [("maker", "Contains", "works"), ("branch", "Relation", "St Anne's Yard")],
        [("name", "Contains", "tuba")],
        [("branch", "Relation", "Corn Exchange"), ("maker", "Contains", "ss")],
    ):
        open_list(page, "Instruments")
        for one in filters:
            narrow(page, *one)
    for one, column in ((("year", "Greater than", "2002"), "Rent"), (("name", "Contains", "n"), "Year")):
        open_list(page, "Instruments")
        narrow(page, *one)
        sort(page, column)
        turn(page)
    for column, clicks in (("Name", 2), ("Rent", 2), ("Name", 1)):
        open_list(page, "Instruments")
        for _ in range(clicks):
            sort(page, column)
        turn(page)

    for fields in (
        {"name": "Cornet", "maker": "Brassard", "branch": "Northgate", "year": "2013", "rent": "15.15",
         "notes": "Mute included."},
        {"name": 'Snare 14" & stand', "maker": "Tambour Frères", "branch": "Quay & Market", "year": "2020",
         "rent": "8.5", "insured": True, "notes": "Not for pupils <10 years."},
        {"name": "Piper's chanter", "maker": "O'Dunne", "branch": "Corn Exchange", "year": "1995", "rent": "11"},
    ):
        open_list(page, "Instruments")
        add(page, **fields)
        view(page, fields["name"])

    for name, fields in (
        ("Pocket trumpet", {"rent": "13.10", "year": "2017", "insured": True, "notes": "Dent taken out."}),
        ("French horn", {"name": "Vienna horn", "maker": "Öller & Sohn", "branch": "St Anne's Yard"}),
        ("Lever harp", {"name": "Celtic harp", "maker": "Dunne Bros", "branch": "Corn Exchange", "year": "2000",
                        "rent": "61", "insured": False, "notes": "Fits an estate car."}),
    ):
        open_list(page, "Instruments")
        edit(page, name, **fields)
        view(page, fields.get("name", name))

    for name in ("Piccolo", "Cornet", "Mandolin"):
        open_list(page, "Instruments")
        delete(page, name)

    for name, manager, instrument in (
        ("Mill Lane", "Inés Barro", "Student violin"),
        ("Hart & Hind Arcade", "Jun Okabe", "Cello 3/4"),
    ):
        open_list(page, "Branches")
        add(page, name=name, manager=manager)
        view(page, name)
        open_list(page, "Instruments")
        edit(page, instrument, branch=name)
        narrow(page, "branch", "Relation", name)
    for current, name, manager in (
        ("Northgate", "Northgate Parade", "Una O'Rell"),
        ("Corn Exchange", "Old Exchange", "Siobhán Teal-Roy"),
    ):
        open_list(page, "Branches")
        edit(page, current, name=name, manager=manager)
        view(page, name)
        open_list(page, "Instruments")
