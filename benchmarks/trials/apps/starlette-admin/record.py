"""A project manager at work in Starlette-Admin: browse, search, filter, sort, page, add, edit and delete."""


def follow(page, target):
    with page.expect_navigation():
        target.click()


def open_list(page, name):
    follow(page, page.locator(".navbar-nav").get_by_role("link", name=name))


def turn(page):
    follow(page, page.locator(".pagination li:not(.disabled)").get_by_label("Next page"))


def row(page, name):
    """The row, on this page of the list or a later one."""
    found = page.locator("tbody tr", has=page.locator("td[data-column=name]").get_by_text(name, exact=True))
    while not found.count():
        turn(page)
    return found


def view(page, name):
    follow(page, row(page, name).locator("[data-sa-name=view]"))


def save(page, **fields):
    for name, value in fields.items():
        if name == "language":
            page.select_option("#language", label=value)
        elif name == "client":
            page.locator("select#client + .select2 .select2-selection").click()
            page.locator(".select2-results").get_by_text(value, exact=True).click()
        elif name == "urgent":
            page.set_checked("#urgent", value)
        else:
            page.fill(f"#{name}", value)
    follow(page, page.locator(".card-footer button[type=submit]:not([name])"))


def add(page, **fields):
    follow(page, page.locator(".card-actions").get_by_role("link", name="New "))
    save(page, **fields)


def edit(page, current, **fields):
    follow(page, row(page, current).locator("[data-sa-name=edit]"))
    save(page, **fields)


def delete(page, name):
    row(page, name).locator("[data-sa-name=delete]").click()
    follow(page, page.locator("#actionSubmit"))


def search(page, words):
    page.fill("input[type=search][name=q]", words)
    follow(page, page.get_by_role("button", name="Search", exact=True))


def narrow(page, column, test, value):
    page.locator("#filter-builder-dropdown > button").click()
    page.click("#add-filter-row")
    line = page.locator("#filter-rows .filter-row").last
    line.locator(".filter-row-field").select_option(label=column)
    line.locator(".filter-row-op").select_option(test)
    if column == "Language":
        line.locator(".filter-row-value-select").select_option(label=value)
    else:
        line.locator(".filter-row-value").fill(value)
    follow(page, page.get_by_role("button", name="Apply filters"))


def sort(page, column):
    follow(page, page.locator("thead").get_by_role("link", name=column))


def session(page):
    for name in ("Hôtel Miravel", "Pike & Sorrel"):
        open_list(page, "Clients")
        view(page, name)
    for name in ("Café menu", "Guest's handbook", "Patent claim", "Wedding brochure"):
        open_list(page, "Jobs")
        view(page, name)

    open_list(page, "Jobs")
    for words in ("MANUAL", "notice", "dutch", "novel"):
        search(page, words)
    for language, words, column in (("French", "1000", "Fee"), ("Polish", "600", "Name")):
        open_list(page, "Jobs")
        narrow(page, "Language", "eq", language)
        narrow(page, "Words", "gt", words)
        sort(page, column)
    for words, column in (("500", "Words"), ("1200", "Fee")):
        open_list(page, "Jobs")
        narrow(page, "Words", "gt", words)
        sort(page, column)
        sort(page, column)
        turn(page)

    for fields in (
        {"name": "Filter datasheet", "client": "Alder Pumps", "language": "Dutch", "words": "760",
         "fee": "98.15", "notes": "Metric units."},
        {"name": 'Q&A for "Noël" fair', "client": "Tinker's Toys", "language": "French", "words": "1300",
         "fee": "170.5", "urgent": True, "notes": "Keep lines <40 letters."},
        {"name": "Partner's letter", "client": "Pike & Sorrel", "language": "Polish", "words": "400", "fee": "60"},
    ):
        open_list(page, "Jobs")
        add(page, **fields)
        view(page, fields["name"])

    for name, fields in (
        ("Kite leaflet", {"fee": "52.60", "words": "365", "urgent": True, "notes": "One more panel."}),
        ("Wine menu", {"name": "Cellar list", "client": "Pike & Sorrel", "language": "Spanish"}),
        ("Lease contract", {"name": "Sublease", "client": "Hôtel Miravel", "language": "Dutch", "words": "7000",
                            "fee": "1020", "urgent": False, "notes": "One copy will do."}),
    ):
        open_list(page, "Jobs")
        edit(page, name, **fields)
        view(page, fields.get("name", name))

    for name in ("Safety sheet", "Filter datasheet", "Fire notice"):
        open_list(page, "Jobs")
        delete(page, name)

    for name, contact, job in (
        ("Brightwell Seeds", "Zoë Marsh", "Pump manual"),
        ("Oar & Anchor", "Ivo Brandt", "Spa brochure"),
    ):
        open_list(page, "Clients")
        add(page, name=name, contact=contact)
        view(page, name)
        open_list(page, "Jobs")
        edit(page, job, client=name)
    for current, name, contact in (
        ("Alder Pumps", "Alder Hydraulics", "Marek Król"),
        ("Tinker's Toys", "Tinker's Games", "Inés Obregón"),
    ):
        open_list(page, "Clients")
        edit(page, current, name=name, contact=contact)
        open_list(page, "Jobs")
