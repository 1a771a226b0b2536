"""Tasks for Superset over a mountain railway's annotation layers and CSS templates."""

import re

PORT = 4120
START = "/annotationlayer/list/"

# The UI draws an answer in several steps: wait until the page has stopped changing.
DRAWN = """() => new Promise(done => {
    let timer = setTimeout(done, 300)
    setTimeout(done, 5000)
    new MutationObserver(() => { clearTimeout(timer); timer = setTimeout(done, 300) })
        .observe(document.body, {subtree: true, childList: true, characterData: true})
})"""
LIST = re.compile(r"/api/v1/(annotation_layer|css_template)/(\d+/annotation/)?\?q=")


def answered(page, action, address=LIST):
    """Do something, and wait until the page has drawn what it then fetches."""
    with page.expect_response(address) as answer:
        action()
    answer.value.body()
    page.evaluate(DRAWN)


def login(page):
    username, rows = page.locator("#username"), page.locator("tbody a")
    username.or_(rows).first.wait_for()
    if username.count():
        username.fill("admin")
        page.locator("#password").fill("cogwheel-1896")
        button(page, "Sign in").click()
        rows.first.wait_for()
    page.evaluate(DRAWN)


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def dialog(page):
    return page.get_by_role("dialog")


def row(page, name):
    return page.locator("tbody tr").filter(has=page.get_by_text(name, exact=True))


def go(page, section):
    page.get_by_role("menuitem", name="Settings").hover()
    answered(page, page.get_by_role("link", name=section, exact=True).click)
    # The menu covers the page's buttons until the pointer leaves it.
    page.mouse.move(0, 0)


def reload(page):
    answered(page, page.reload)


def search(page, words):
    box = page.get_by_placeholder("Type a value")
    box.fill(words)
    answered(page, lambda: box.press("Enter"))


def sort(page, column):
    answered(page, page.get_by_role("columnheader", name=column, exact=True).click)


def open_layer(page, name):
    answered(page, page.get_by_role("link", name=name, exact=True).click)


def back_to_layers(page):
    answered(page, page.get_by_role("link", name="Back to all").click)


def open_form(page, name):
    """The form fetches its record, unless it still holds it."""
    row(page, name).hover()
    button(row(page, name), "edit").click()
    page.wait_for_function("name => document.querySelector('[role=dialog] input')?.value === name", arg=name)
    page.evaluate(DRAWN)


def cancel(page):
    button(dialog(page), "Cancel").click()
    dialog(page).wait_for(state="hidden")


def submit(page, label):
    answered(page, button(dialog(page), label).click)
    dialog(page).wait_for(state="hidden")


def fill_layer(page, name, description):
    dialog(page).get_by_role("textbox").first.fill(name)
    dialog(page).locator("textarea").fill(description)


def add_layer(page, name, description):
    """Superset opens the new layer's page."""
    button(page, "plus Annotation layer").click()
    fill_layer(page, name, description)
    submit(page, "Add")


def edit_layer(page, name, new_name, description):
    open_form(page, name)
    fill_layer(page, new_name, description)
    submit(page, "Save")


def fill_template(page, name, css):
    dialog(page).get_by_role("textbox").first.fill(name)
    if css:
        dialog(page).locator(".ace_content").click()
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.insert_text(css)
        page.evaluate(DRAWN)


def add_template(page, name, css):
    button(page, "plus CSS template").click()
    fill_template(page, name, css)
    submit(page, "Add")


def edit_template(page, name, new_name, css=None):
    open_form(page, name)
    fill_template(page, new_name, css)
    submit(page, "Save")


def confirm_deletion(page):
    dialog(page).get_by_role("textbox").fill("DELETE")
    submit(page, "Delete")


def delete(page, name):
    row(page, name).hover()
    button(row(page, name), "delete").click()
    confirm_deletion(page)


def texts(found):
    return [" ".join(text.split()) for text in found.all_inner_texts()]


def read_list(page):
    """The count, and every column but the time of the last change and the buttons."""
    rows = page.locator("tbody tr[data-row-key]").all()
    return {
        "count": texts(page.get_by_text(re.compile(r"^\d+-\d+ of \d+$"))),
        "rows": [" | ".join(texts(each.locator("td"))[:-2]) for each in rows],
    }


def read_heading(page):
    return texts(page.get_by_role("main").get_by_text(re.compile("^Annotation Layer ")))


def read_template(page, name):
    open_form(page, name)
    code = dialog(page).locator(".ace_line")
    code.first.wait_for()
    saw = {"name": dialog(page).get_by_role("textbox").first.input_value(), "css": texts(code)}
    cancel(page)
    return saw


def seen_templates_then_layers(page):
    go(page, "CSS Templates")
    templates = read_list(page)
    go(page, "Annotation Layers")
    return {"templates": templates, "layers": read_list(page)}


def seen_two_templates(page):
    go(page, "CSS Templates")
    return [read_template(page, name) for name in ("Snow & ice", "Café menu")]


def write_add_layer(page):
    add_layer(page, "Goats' descent", 'The "désalpe" & its crowds')
    heading = read_heading(page)
    back_to_layers(page)
    return {"heading": heading, "layers": read_list(page)}


def write_edit_layer(page):
    edit_layer(page, "Fare changes", "Fares & passes", "Agnès's new tariff")
    reload(page)
    return read_list(page)


def write_delete_layer(page):
    delete(page, "School holidays")
    return read_list(page)


def write_add_template(page):
    go(page, "CSS Templates")
    add_template(page, "Névé & rock", 'h3 { font-family: "Futura"; }')
    return {"templates": read_list(page), "form": read_template(page, "Névé & rock")}


def write_edit_template(page):
    go(page, "CSS Templates")
    edit_template(page, "Ticket office", "Booking clerk's desk", ".header { color: teal; }")
    reload(page)
    return {"templates": read_list(page), "form": read_template(page, "Booking clerk's desk")}


def chain_layer_add_edit_open_delete(page):
    add_layer(page, "Film shoots", "Whole train hired")
    back_to_layers(page)
    edit_layer(page, "Film shoots", "Film & photo shoots", "Noël's crew, two coaches")
    edited = read_list(page)
    open_layer(page, "Film & photo shoots")
    heading = read_heading(page)
    back_to_layers(page)
    delete(page, "Film & photo shoots")
    return {"edited": edited, "heading": heading, "deleted": read_list(page)}


def chain_template_add_edit_search_delete(page):
    go(page, "CSS Templates")
    add_template(page, "Waiting room", "body { margin: 2em; }")
    edit_template(page, "Waiting room", "Children's menu", "body { margin: 3em; }")
    form = read_template(page, "Children's menu")
    search(page, "menu")
    found = read_list(page)
    delete(page, "Children's menu")
    return {"form": form, "found": found, "deleted": read_list(page)}


def query_search_layers(page):
    search(page, "closures")
    return read_list(page)


def query_search_layers_sorted(page):
    search(page, "ch")
    found = read_list(page)
    sort(page, "Description")
    return {"found": found, "by description": read_list(page)}


def query_search_templates_sorted(page):
    go(page, "CSS Templates")
    search(page, "ice")
    found = read_list(page)
    sort(page, "Name")
    return {"found": found, "by name": read_list(page)}


def beyond_bulk_delete_layers(page):
    button(page, "Bulk select").click()
    for name in ("Tunnel works", "Signal changes"):
        row(page, name).get_by_role("checkbox").check()
    button(page, "Delete").click()
    confirm_deletion(page)
    reload(page)
    return read_list(page)


def beyond_list_of_users(page):
    page.get_by_role("menuitem", name="Settings").hover()
    answered(page, page.get_by_role("link", name="List Users").click, re.compile(r"/security/users/\?q="))
    return texts(page.locator("tbody tr[data-row-key] td"))[:4]
