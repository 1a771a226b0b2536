"""Tasks for Prefect's UI over a cider press's variables, concurrency limits and work pools."""

import json
import re

PORT = 4118
START = "/v2/variables"

# The UI draws an answer in several steps: wait until the page has stopped changing.
DRAWN = """() => new Promise(done => {
    let timer = setTimeout(done, 350)
    setTimeout(done, 5000)
    new MutationObserver(() => { clearTimeout(timer); timer = setTimeout(done, 350) })
        .observe(document.body, {subtree: true, childList: true, characterData: true})
})"""


def settled(page, action):
    """Do something, and wait for the requests that it starts. The UI keeps lists, so there may be none."""
    waiting = set()
    listeners = {
        "request": lambda request: waiting.add(request),
        "requestfinished": lambda request: waiting.discard(request),
        "requestfailed": lambda request: waiting.discard(request),
    }
    for event, listener in listeners.items():
        page.on(event, listener)
    action()
    for _ in range(30):
        page.evaluate(DRAWN)
        if not waiting:
            break
    for event, listener in listeners.items():
        page.remove_listener(event, listener)


def login(page):
    """Prefect asks for no login."""
    button(page, "Open menu").first.wait_for()


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def go(page, section):
    settled(page, page.get_by_role("link", name=section, exact=True).first.click)
    button(page, "Open menu").first.wait_for()


def reload(page):
    settled(page, page.reload)
    button(page, "Open menu").first.wait_for()


def search(page, words):
    with page.expect_response("**/variables/filter"):
        page.get_by_role("textbox", name="Search variables").fill(words)
    page.evaluate(DRAWN)


def filter_by_tag(page, tag):
    box = page.get_by_role("textbox", name="Filter by tags")
    box.fill(tag)
    settled(page, lambda: box.press("Enter"))


def sort(page, order):
    page.get_by_role("combobox", name="Variable sort order").click()
    settled(page, page.get_by_role("option", name=order, exact=True).click)


def next_page(page):
    settled(page, button(page, "Go to next page").click)


def entry(page, name):
    return page.locator("tbody tr, [data-slot=card]").filter(has=page.get_by_text(name, exact=True))


def menu(page, name, item):
    button(entry(page, name), "Open menu").click()
    page.get_by_role("menuitem", name=item, exact=True).click()


def submit(page, label):
    settled(page, button(page, label).click)
    page.get_by_role("dialog").wait_for(state="hidden")


def fill_variable(page, value, tag):
    form = page.get_by_role("dialog")
    form.locator(".cm-content").click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(json.dumps(value, ensure_ascii=False))
    if tag:
        form.get_by_role("textbox", name="Enter tags").fill(tag)
        page.keyboard.press("Enter")


def add_variable(page, name, value, tag=None):
    button(page, "Add variable").click()
    page.get_by_role("textbox", name="Name", exact=True).fill(name)
    fill_variable(page, value, tag)
    submit(page, "Create")


def edit_variable(page, name, value, tag=None):
    menu(page, name, "Edit")
    fill_variable(page, value, tag)
    submit(page, "Save")


def add_limit(page, name, limit):
    button(page, "add global concurrency limit").click()
    page.get_by_role("textbox", name="Name", exact=True).fill(name)
    page.get_by_role("spinbutton", name="Concurrency Limit").fill(str(limit))
    submit(page, "Save")


def edit_limit(page, name, limit):
    menu(page, name, "Edit")
    page.get_by_role("spinbutton", name="Concurrency Limit").fill(str(limit))
    submit(page, "Update")


def toggle(page, name):
    settled(page, entry(page, name).get_by_role("switch").click)


def delete(page, name):
    menu(page, name, "Delete")
    submit(page, "Delete")


def open_pool_form(page, name):
    menu(page, name, "Edit")
    page.get_by_role("textbox", name="Description").wait_for()


def edit_pool(page, name, description, limit):
    open_pool_form(page, name)
    page.get_by_role("textbox", name="Description").fill(description)
    page.get_by_role("spinbutton", name="Flow Run Concurrency").fill(str(limit))
    submit(page, "Save")
    page.wait_for_url(lambda url: "/edit" not in url)
    go(page, "Work Pools")


def texts(found):
    return [" ".join(text.split()) for text in found.all_inner_texts()]


def read_variables(page):
    """The count, the page, and every column but the time of the last change."""
    rows = page.locator("tbody tr").all()
    return {
        "count": texts(page.get_by_text(re.compile(r"^\d+ Variables?$|^Page \d"))),
        "rows": [" | ".join(texts(row.locator("td:not(:nth-child(3), :last-child)"))) for row in rows],
    }


def with_switches(entries):
    states = ["on" if each.get_by_role("switch").is_checked() else "off" for each in entries.all()]
    return [f"{text} | {state}" for text, state in zip(texts(entries), states, strict=True)]


def read_limits(page):
    return with_switches(page.locator("tbody tr"))


def read_pools(page):
    return with_switches(page.locator("[data-slot=card]"))


def seen_pools_and_limits(page):
    go(page, "Work Pools")
    pools = read_pools(page)
    go(page, "Concurrency")
    return {"pools": pools, "limits": read_limits(page)}


def seen_both_pages_of_variables(page):
    first = read_variables(page)
    next_page(page)
    return [first, read_variables(page)]


def write_add_variable(page):
    add_variable(page, "market_stall", 'Chloé\'s "corner" & awning', "shop")
    return read_variables(page)


def write_edit_variable(page):
    edit_variable(page, "bottle_colour", "vert forêt & gold", "cellar")
    reload(page)
    return read_variables(page)


def write_delete_variable(page):
    delete(page, "yeast_strain")
    return read_variables(page)


def write_edit_and_switch_off_limits(page):
    go(page, "Concurrency")
    edit_limit(page, "shop-database", 15)
    toggle(page, "bottling-line")
    reload(page)
    return read_limits(page)


def write_edit_and_pause_pool(page):
    go(page, "Work Pools")
    edit_pool(page, "shop-jobs", "Orders & refunds, à la carte", 11)
    toggle(page, "shop-jobs")
    reload(page)
    pools = read_pools(page)
    open_pool_form(page, "shop-jobs")
    return {"pools": pools, "description": page.get_by_role("textbox", name="Description").input_value()}


def chain_variable_add_edit_search_delete(page):
    add_variable(page, "harvest_end", "October")
    edit_variable(page, "harvest_end", "All Hallows' Eve", "orchard")
    search(page, "harvest")
    found = read_variables(page)
    delete(page, "harvest_end")
    return {"found": found, "deleted": read_variables(page)}


def chain_limit_add_edit_delete(page):
    go(page, "Concurrency")
    add_limit(page, "pasteuriser", 3)
    added = read_limits(page)
    edit_limit(page, "pasteuriser", 10)
    toggle(page, "pasteuriser")
    changed = read_limits(page)
    delete(page, "pasteuriser")
    return {"added": added, "changed": changed, "deleted": read_limits(page)}


def query_search(page):
    search(page, "limit")
    return read_variables(page)


def query_search_sorted(page):
    search(page, "st")
    found = read_variables(page)
    sort(page, "Z to A")
    return {"found": found, "Z to A": read_variables(page)}


def query_tag_sorted(page):
    filter_by_tag(page, "cellar")
    tagged = read_variables(page)
    sort(page, "A to Z")
    return {"tagged": tagged, "A to Z": read_variables(page)}


def beyond_delete_pool(page):
    go(page, "Work Pools")
    settled(page, lambda: menu(page, "night-reports", "Delete"))
    reload(page)
    return read_pools(page)


def beyond_work_queue_page(page):
    go(page, "Work Pools")
    settled(page, page.get_by_role("link", name="orchard-jobs", exact=True).click)
    settled(page, page.get_by_role("tab", name="Work Queues").click)
    settled(page, page.get_by_role("link", name="default", exact=True).click)
    return texts(page.get_by_role("navigation", name="breadcrumb"))
