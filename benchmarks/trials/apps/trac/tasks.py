"""Tasks for Trac's tickets, milestones and components."""

from urllib.parse import urlsplit

PORT = 4119
START = "/query"


def login(page):
    """The app never asks."""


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


def texts(scope, selector):
    return [" ".join(text.split()) for text in scope.locator(selector).all_text_contents()]


def rows(page, row, cells):
    return [" | ".join(texts(each, cells)) for each in page.locator(row).all()]


def read_list(page):
    return {"count": texts(page, "h1 .numrows"), "rows": rows(page, ".trac-query-results tr", "td:not(.sel)")}


def read_ticket(page):
    fields = ", ".join(f"#ticket [headers=h_{name}]" for name in ("reporter", "owner", "priority", "milestone", "component"))
    return {
        "path": urlsplit(page.url).path,
        "heading": texts(page, "#ticketbox > h2, #trac-ticket-title"),
        "fields": texts(page, fields),
        "description": texts(page, "#ticket .description .searchable"),
        "comments": texts(page, "#changelog .comment"),
    }


def read_ticket_then_list(page):
    ticket = read_ticket(page)
    open_list(page)
    return {"ticket": ticket, "list": read_list(page)}


def read_roadmap(page):
    return rows(page, "div.milestone", "h2 em, .legend a, .description")


def read_components(page):
    return rows(page, "#complist tbody tr", ".name, .owner")


def seen_components_roadmap_and_list(page):
    go(page, "Admin")
    components = read_components(page)
    go(page, "Roadmap")
    roadmap = read_roadmap(page)
    open_list(page)
    return {"components": components, "roadmap": roadmap, "list": read_list(page)}


def seen_two_tickets(page):
    tickets = []
    for summary in ('Injector on "Heron" dribbles', "Brake hose leaks on coach 4"):
        open_ticket(page, summary)
        tickets.append(read_ticket(page))
        open_list(page)
    return tickets


def write_create_ticket(page):
    create(
        page, "björn", summary='Lamp in the "Belle Époque" saloon flickers', description="It's the dynamo belt & pulley.",
        type="repair", component="Carriages", priority="blocker", milestone="Santa specials",
    )
    return read_ticket_then_list(page)


def write_comment(page):
    open_ticket(page, "Rotten sleepers at Abbé's Halt")
    comment(page, 'Noël\'s gang has "good" oak & spikes.')
    return read_ticket(page)


def write_edit_ticket(page):
    open_ticket(page, "Water tower valve is stiff")
    edit(page, summary="Water tower valve & chain freeze at 0 °C", priority="blocker", milestone="Steam gala")
    return read_ticket_then_list(page)


def write_delete_ticket(page):
    open_ticket(page, "Wash out the boiler")
    delete(page)
    open_list(page)
    return read_list(page)


def write_add_milestone(page):
    add_milestone(page, "Fête du rail", "Stalls & rides at the driver's side")
    go(page, "Roadmap")
    return read_roadmap(page)


def chain_create_comment_resolve(page):
    create(
        page, "idris", summary="Crossing gate drags", description="The top hinge has dropped.",
        type="repair", component="Track & signals", priority="critical", milestone="Steam gala",
    )
    open_list(page)
    listed = read_list(page)
    open_ticket(page, "Crossing gate drags")
    comment(page, "Maud's jack lifted it.")
    resolve(page, "fixed")
    return {"listed": listed, **read_ticket_then_list(page)}


def chain_component_add_edit_remove(page):
    go(page, "Admin")
    add_component(page, "Museum", "maud")
    added = read_components(page)
    edit_component(page, "Museum", "Musée & shop", "anaïs")
    edited = read_components(page)
    remove_component(page, "Musée & shop")
    return {"added": added, "edited": edited, "removed": read_components(page)}


def query_component_then_type(page):
    narrow(page, "component", "Engines")
    engines = read_list(page)
    narrow(page, "type", "inspection")
    return {"engines": engines, "inspections": read_list(page)}


def query_milestone_with_closed_sorted(page):
    narrow(page, "milestone", "Santa specials")
    include_closed(page)
    found = read_list(page)
    sort(page, "Summary")
    return {"found": found, "by summary": read_list(page)}


def query_search(page):
    search(page, "water")
    return texts(page, "#results dt, #results dd.searchable")


def beyond_reassign(page):
    open_ticket(page, "Measure the brake blocks")
    unfold(page)
    page.check("#action_reassign")
    page.fill("#action_reassign_reassign_owner", "idris")
    submit(page)
    return read_ticket(page)


def beyond_report(page):
    go(page, "View Tickets")
    follow(page, page.get_by_role("link", name="Active Tickets by Milestone"))
    return {"path": urlsplit(page.url).path, "rows": texts(page, "h2.report-result, table.tickets td.summary")}
