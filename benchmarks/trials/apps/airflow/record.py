"""An operator at work in Airflow: search, sort and page, pause Dags, and keep variables, pools and connections."""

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


def fresh(page, kind):
    """The list with no search or filter, as the server has it now."""
    if kind == "Dag":
        page.get_by_role("link", name="Dags", exact=True).first.click()
    else:
        open_list(page, kind)
    reload(page, kind)


def session(page):
    login(page)
    for kind in ("Variable", "Pool", "Connection"):
        open_list(page, kind)

    open_list(page, "Variable")
    next_page(page)
    for column in ("Description", "Key"):
        fresh(page, "Variable")
        sort(page, "Variable", column)
        if column == "Description":
            sort(page, "Variable", column)
        next_page(page)
    fresh(page, "Variable")
    for words in ("order", "REPORT", "tulip", "day"):
        search(page, "Variable", words)
    sort(page, "Variable", "Description")
    search(page, "Variable", "stock")

    fresh(page, "Pool")
    for words in ("shop", "feed"):
        search(page, "Pool", words)
    fresh(page, "Connection")
    for column in ("Host", "Port"):
        sort(page, "Connection", column)
        sort(page, "Connection", column)
    for words in ("desk", "er"):
        search(page, "Connection", words)

    fresh(page, "Dag")
    for words in ("order", "port"):
        search(page, "Dag", words)
    for state in ("Paused", "Active"):
        show_dags(page, state)
    for dag in ("order_import", "stock_report", "catalogue_export"):
        fresh(page, "Dag")
        toggle(page, dag)
        reload(page, "Dag")
        for state in ("Paused", "Active"):
            show_dags(page, state)

    fresh(page, "Variable")
    for key, value, description in (
        ("gift_wrap", "1.50", "For each parcel"),
        ("autumn_slogan", 'Bulbs & "more"', "Chosen by Renée"),
        ("mailing_hour", "09:00", "When the printer's van calls"),
    ):
        add(page, "Variable", key, Value=value, Description=description)
        reload(page, "Variable")
    for key, fields in (
        ("order_cutoff", {"Value": "16:00"}),
        ("courier", {"Value": "Hare & Hound", "Description": "For parcels >1 kg"}),
        ("gift_wrap", {"Value": "1.75", "Description": "Ribbon included"}),
    ):
        edit(page, "Variable", key, **fields)
        reload(page, "Variable")
    for key in ("discount_code", "mailing_hour", "packet_colour"):
        delete(page, "Variable", key)
        reload(page, "Variable")
    next_page(page)

    fresh(page, "Pool")
    for name, slots, description in (
        ("image_resizers", "6", "Thumbnails & banners"),
        ("tray_scanners", "1", "Zoë's bench"),
    ):
        add(page, "Pool", name, Slots=slots, Description=description)
        reload(page, "Pool")
    for name, slots, description in (
        ("weather_feed", "4", "Météo calls, hourly"),
        ("image_resizers", "10", "Thumbnails only"),
    ):
        edit(page, "Pool", name, Slots=slots, Description=description)
        reload(page, "Pool")
    for name in ("report_builders", "tray_scanners"):
        delete(page, "Pool", name)
        reload(page, "Pool")

    fresh(page, "Connection")
    for name, host, port, user, description in (
        ("seed_bank", "vault.example", "7000", "curator", "Heritage stock"),
        ("bulb_growers", "bulbs.example", "8022", "buyer", "Van Dijk & Zoon's prices"),
    ):
        add(page, "Connection", name, Host=host, Port=port, Login=user, Description=description)
        reload(page, "Connection")
    for name, fields in (
        ("ledger", {"Host": "accounts.example", "Port": "1434", "Description": "Moved in March"}),
        ("seed_bank", {"Login": "keeper", "Description": "Heritage & rare stock"}),
        ("weather_station", {"Host": "mast2.example", "Port": "8081", "Login": "grower"}),
    ):
        edit(page, "Connection", name, **fields)
        reload(page, "Connection")
    for name in ("print_works", "bulb_growers"):
        delete(page, "Connection", name)
        reload(page, "Connection")
