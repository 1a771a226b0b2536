"""A foreman's session in Trac: browse, filter, search, and change tickets, milestones and components."""


def follow(page, target):
    with page.expect_navigation():
        target.click()


def link(scope, name):
    return scope.get_by_role("link", name=name, exact=True)


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def go(page, section):
    follow(page, link(page.locator("#mainnav"), section))


def open_list(page):
    go(page, "View Tickets")
    follow(page, link(page.locator("#ctxtnav"), "New Custom Query"))


def next_page(page):
    follow(page, page.locator(".paging .next a").first)


def open_ticket(page, summary):
    follow(page, link(page.locator("table.tickets"), summary))


def sort(page, column):
    follow(page, link(page.locator("table.tickets thead"), column))


def narrow(page, field, value):
    page.select_option("#add_filter_0", field)
    page.select_option(f"#filters select[name='0_{field}']", value)
    follow(page, button(page, "Update"))


def include_closed(page):
    page.check("#_0_status_closed")
    follow(page, button(page, "Update"))


def search(page, words):
    page.fill("#proj-search", words)
    follow(page, button(page.locator("#search"), "Search"))


def fill_fields(page, fields):
    for name, value in fields.items():
        if name in ("summary", "description"):
            page.fill(f"#field-{name}", value)
        else:
            page.select_option(f"#field-{name}", value)


def create(page, reporter, **fields):
    go(page, "New Ticket")
    page.fill("#propertyform [name=field_reporter]", reporter)
    fill_fields(page, fields)
    follow(page, button(page, "Create ticket"))


def unfold(page):
    if not page.locator("#field-summary").is_visible():
        link(page, "Modify Ticket").click()


def submit(page):
    follow(page, page.locator("#propertyform [name=submit]"))


def comment(page, text):
    page.fill("textarea#comment", text)
    submit(page)


def edit(page, **fields):
    unfold(page)
    fill_fields(page, fields)
    submit(page)


def resolve(page, resolution):
    unfold(page)
    page.check("#action_resolve")
    page.select_option("#action_resolve_resolve_resolution", resolution)
    submit(page)


def delete(page):
    follow(page, page.locator("#ticket [title='Delete ticket']"))
    follow(page, button(page, "Delete ticket"))


def add_milestone(page, name, description):
    go(page, "Roadmap")
    follow(page, button(page, "Add new milestone"))
    page.fill("#name", name)
    page.fill("#description", description)
    follow(page, button(page, "Add milestone"))


def add_component(page, name, owner):
    page.fill("#addcomponent [name=name]", name)
    page.fill("#addcomponent [name=owner]", owner)
    follow(page, button(page, "Add"))


def edit_component(page, old, name, owner):
    follow(page, link(page.locator("#complist"), old))
    page.fill("#tabcontent [name=name]", name)
    page.fill("#tabcontent [name=owner]", owner)
    follow(page, button(page, "Submit changes"))


def remove_component(page, name):
    page.locator("#complist tr").filter(has=link(page, name)).locator("[name=sel]").check()
    follow(page, button(page, "Remove selected items"))


def summaries(page):
    return page.locator("table.tickets td.summary a").all_inner_texts()


def open_each(page):
    for summary in summaries(page):
        open_ticket(page, summary)
        page.go_back()


def find(page, summary):
    open_list(page)
    if summary not in summaries(page):
        next_page(page)
    open_ticket(page, summary)


def session(page):
    next_page(page)
    open_list(page)
    include_closed(page)
    open_each(page)
    next_page(page)
    open_each(page)
    go(page, "Roadmap")
    go(page, "Admin")

    for filters, column in [
        ([("component", "Carriages"), ("type", "repair")], "Summary"),
        ([("milestone", "Steam gala")], "Ticket"),
        ([("type", "wish"), ("component", "Buffet café")], None),
        ([("milestone", "Easter running")], "Summary"),
    ]:
        open_list(page)
        for field, value in filters:
            narrow(page, field, value)
        if column:
            sort(page, column)
    include_closed(page)
    for column in ("Ticket", "Summary"):
        open_list(page)
        sort(page, column)
        next_page(page)
    for words in ("brake", "platform", "coach"):
        search(page, words)

    for reporter, summary, description, kind, component, priority, milestone in [
        ("maud", "Firebox door won't latch", "It swings open on curves.", "repair", "Engines", "critical", "Easter running"),
        ("renée", "Stock éclairs & scones", 'Visitors ask for "something sweet".', "wish", "Buffet café", "minor", "Steam gala"),
        ("idris", "Walk the tunnel", "Look for loose bricks & drips.", "inspection", "Track & signals", "major", "Santa specials"),
    ]:
        create(
            page, reporter, summary=summary, description=description,
            type=kind, component=component, priority=priority, milestone=milestone,
        )
        open_list(page)

    find(page, "Whistle sticks open")
    comment(page, "A new spring is fitted.")
    resolve(page, "fixed")
    find(page, "Tea urn trips the fuse")
    comment(page, 'Renée\'s "big" urn & the toaster need two circuits.')
    edit(page, priority="critical", milestone="Easter running")
    find(page, "Guard's van door won't slide")
    edit(page, summary="Guard's van door & step are rusty", priority="major")
    find(page, "Firebox door won't latch")
    edit(page, summary='Firebox door on "Heron" won\'t latch', milestone="Steam gala")
    comment(page, "Wired shut for now.")
    resolve(page, "worksforme")
    find(page, "Sell crêpes on the platform")
    resolve(page, "wontfix")
    for summary in ("Walk the tunnel", "Grease points & rodding"):
        find(page, summary)
        delete(page)
    open_list(page)
    include_closed(page)
    next_page(page)

    add_milestone(page, "Diesel day", "Shunters & railcars")
    add_milestone(page, "Soirée express", "Dinner's served on the move")
    go(page, "Roadmap")

    go(page, "Admin")
    add_component(page, "Gardens & paths", "zoë")
    add_component(page, "Booking office", "idris")
    add_component(page, "Children's corner", "renée")
    edit_component(page, "Booking office", 'The "old" office', "maud")
    edit_component(page, "Gardens & paths", "Gardens & allées", "björn")
    remove_component(page, "Children's corner")
    remove_component(page, 'The "old" office')
    open_list(page)
    next_page(page)
