"""Tasks for Airflow's UI over a seed merchant's Dags, variables, pools and connections."""

PORT = 4116
START = "/dags"

# The UI draws an answer in several steps: wait until the page has stopped changing.
DRAWN = """() => new Promise(done => {
    let timer = setTimeout(done, 400)
    setTimeout(done, 5000)
    new MutationObserver(() => { clearTimeout(timer); timer = setTimeout(done, 400) })
        .observe(document.body, {subtree: true, childList: true, characterData: true})
})"""
LISTS = {"Dag": "/ui/dags?", "Variable": "/variables?limit", "Pool": "/pools?limit", "Connection": "/connections?limit"}


def login(page):
    page.locator("[name=username], [data-testid=dag-id]").first.wait_for()
    if page.locator("[name=username]").count():
        page.fill("[name=username]", "maren")
        page.fill("[name=password]", "sweet-pea-42")
        button(page, "Sign in").click()
    page.get_by_test_id("dag-id").first.wait_for()
    page.evaluate(DRAWN)


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def lists(page, kind, action):
    """Do something, and wait until the list that it fetches is drawn."""
    with page.expect_response(lambda response: LISTS[kind] in response.url and response.request.resource_type != "document"):
        action()
    page.evaluate(DRAWN)


def open_list(page, kind):
    """The UI keeps lists that it has fetched, so this may ask the server nothing."""
    button(page, "Admin").click()
    page.get_by_role("menuitem", name=f"{kind}s").click()
    button(page, f"Edit {kind}").first.wait_for()
    page.evaluate(DRAWN)


def reload(page, kind):
    lists(page, kind, page.reload)
    page.get_by_role("heading", name=kind).wait_for()


def search(page, kind, words):
    lists(page, kind, lambda: page.get_by_role("textbox", name="Search").fill(words))


def sort(page, kind, column):
    lists(page, kind, button(page, "sort").filter(has_text=column).click)


def next_page(page):
    lists(page, "Variable", page.get_by_role("button", name="next page").click)


def entry(page, kind, name):
    if kind == "Pool":
        return page.get_by_text(f"{name} (").locator("..")
    return page.get_by_role("row").filter(has=page.get_by_role("cell", name=name, exact=True))


def field(page, label):
    box = page.get_by_role("dialog")
    return box.get_by_role("spinbutton" if label in ("Slots", "Port") else "textbox", name=label, exact=True)


def save(page, kind, fields):
    for label, value in fields.items():
        field(page, label).fill(value)
    lists(page, kind, button(page, "Save").click)
    page.get_by_role("dialog").wait_for(state="hidden")


def add(page, kind, name, **fields):
    button(page, f"Add {kind}").click()
    field(page, {"Variable": "Key", "Pool": "Name", "Connection": "Connection ID"}[kind]).fill(name)
    if kind == "Connection":
        page.get_by_role("combobox", name="Connection Type").click()
        page.get_by_role("option", name="Generic").click()
        page.evaluate(DRAWN)
    save(page, kind, fields)


def open_form(page, kind, name):
    button(entry(page, kind, name), f"Edit {kind}").click()
    field(page, "Description").wait_for()
    page.evaluate(DRAWN)


def edit(page, kind, name, **fields):
    open_form(page, kind, name)
    save(page, kind, fields)


def delete(page, kind, name):
    button(entry(page, kind, name), f"Delete {kind}").click()
    lists(page, kind, page.get_by_role("dialog").get_by_role("button", name="Delete").click)


def toggle(page, dag):
    card = page.get_by_role("link", name=dag, exact=True).locator("../..")
    lists(page, "Dag", card.get_by_test_id("toggle-pause").click)


def show_dags(page, state):
    lists(page, "Dag", button(page, state).click)


def read(page, kind):
    """The list's heading, which holds its count, and its entries."""
    if kind == "Dag":
        rows = page.get_by_test_id("dag-id").evaluate_all(
            """links => links.map(link => link.innerText + " | "
                + (link.parentElement.parentElement.querySelector("input").checked ? "active" : "paused"))"""
        )
    elif kind == "Pool":
        cards = page.get_by_text(" Slots)").locator("../..")
        rows = [" ".join(text.split()) for text in cards.all_inner_texts()]
    else:
        rows = page.locator("tbody tr").evaluate_all(
            """rows => rows.map(row => [...row.cells].slice(1, -1).map(cell => cell.innerText.trim()).join(" | "))"""
        )
    return {"count": page.get_by_role("heading", name=kind).all_inner_texts(), "rows": rows}


def reloaded(page, kind):
    reload(page, kind)
    return read(page, kind)


def read_connection(page, name):
    open_form(page, "Connection", name)
    return {label: field(page, label).input_value() for label in ("Description", "Host", "Login", "Port")}


def seen_connections_then_pools(page):
    dags = read(page, "Dag")
    open_list(page, "Connection")
    connections = read(page, "Connection")
    open_list(page, "Pool")
    return {"dags": dags, "connections": connections, "pools": read(page, "Pool")}


def seen_both_pages_of_variables(page):
    open_list(page, "Variable")
    first = read(page, "Variable")
    next_page(page)
    return {"first": first, "second": read(page, "Variable")}


def write_add_variable(page):
    open_list(page, "Variable")
    add(page, "Variable", "easter_offer", Value='3 for 2 on <b>"pois"</b> & fèves', Description="Señora Díaz's idea")
    first = reloaded(page, "Variable")
    next_page(page)
    return {"first": first, "second": read(page, "Variable")}


def write_edit_and_delete_variables(page):
    open_list(page, "Variable")
    edit(page, "Variable", "field_manager", Value="Seán D'Arcy", Description='Gets "frost" & <i>wind</i> warnings')
    delete(page, "Variable", "bulb_season")
    return reloaded(page, "Variable")


def write_resize_pool(page):
    open_list(page, "Pool")
    edit(page, "Pool", "label_printers", Slots="12", Description="Étiquettes & <b>tags</b>")
    return reloaded(page, "Pool")


def write_edit_connection(page):
    open_list(page, "Connection")
    edit(page, "Connection", "shop_images", Host="gallery.example", Port="9443", Description="Noémie's \"best\" shots")
    return {"list": reloaded(page, "Connection"), "form": read_connection(page, "shop_images")}


def write_pause_and_resume_dags(page):
    toggle(page, "invoice_run")
    toggle(page, "germination_report")
    every = reloaded(page, "Dag")
    show_dags(page, "Paused")
    return {"all": every, "paused": read(page, "Dag")}


def chain_add_edit_delete_pools(page):
    open_list(page, "Pool")
    add(page, "Pool", "mail_senders", Slots="7", Description="Newsletters")
    edit(page, "Pool", "mail_senders", Slots="9", Description="Newsletters & l'almanach")
    delete(page, "Pool", "shop_database")
    edited = reloaded(page, "Pool")
    delete(page, "Pool", "mail_senders")
    return {"edited": edited, "deleted": reloaded(page, "Pool")}


def chain_replace_connection(page):
    open_list(page, "Connection")
    add(page, "Connection", "parcel_desk", Host="van.example", Port="8444", Login="thistle", Description="Trial run")
    edit(page, "Connection", "parcel_desk", Login="dispatch", Description="Königs & Co's <new> desk")
    delete(page, "Connection", "courier_desk")
    every = reloaded(page, "Connection")
    search(page, "Connection", "parcel")
    return {"all": every, "found": read(page, "Connection"), "form": read_connection(page, "parcel_desk")}


def query_search_variables(page):
    open_list(page, "Variable")
    found = {}
    for words in ("INVOICE", "parsnip", "age", "limit"):
        search(page, "Variable", words)
        found[words] = read(page, "Variable")
    sort(page, "Variable", "Description")
    return {**found, "sorted": read(page, "Variable")}


def query_shop_connections_by_port(page):
    open_list(page, "Connection")
    search(page, "Connection", "shop")
    sort(page, "Connection", "Port")
    ascending = read(page, "Connection")
    sort(page, "Connection", "Port")
    return {"ascending": ascending, "descending": read(page, "Connection")}


def query_active_dags_by_name(page):
    search(page, "Dag", "in")
    found = read(page, "Dag")
    show_dags(page, "Active")
    return {"found": found, "active": read(page, "Dag")}


def beyond_dags_by_tag(page):
    lists(page, "Dag", page.get_by_role("link", name="field", exact=True).first.click)
    return read(page, "Dag")


def beyond_favorite_dag(page):
    card = page.get_by_role("link", name="frost_warnings").locator("../..")
    lists(page, "Dag", button(card, "Favorite Dag").click)
    show_dags(page, "Favorite")
    return read(page, "Dag")
