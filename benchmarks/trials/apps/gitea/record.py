"""A maintainer's session in Gitea: browse, filter, search, and change issues, labels and milestones."""


def follow(page, target):
    with page.expect_navigation():
        target.click()


def link(scope, name):
    return scope.get_by_role("link", name=name, exact=True)


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def login(page):
    if page.locator("#user_name").count():
        page.fill("#user_name", "ines")
        page.fill("#password", "clear-skies-42")
        follow(page, button(page, "Sign In"))


def open_issues(page):
    follow(page, page.locator(".secondary-nav a[href$='/issues']"))


def open_issue(page, title):
    follow(page, link(page.locator("#issue-list"), title))


def show(page, state):
    follow(page, page.locator("#issue-filters .small-menu-items a", has_text=state))


def next_page(page):
    follow(page, page.locator(".pagination a", has_text="Next"))


def choose(page, menu, item):
    dropdown = page.locator("#issue-filters .dropdown").filter(has=page.locator("> .text", has_text=menu))
    dropdown.click()
    follow(page, dropdown.get_by_text(item, exact=True))


def search(page, words):
    page.fill(".issue-list-search [name=q]", words)
    with page.expect_navigation():
        page.press(".issue-list-search [name=q]", "Enter")


def pick(page, menu, item):
    """Tick an entry in a sidebar menu. The menu applies the choice when it closes."""
    dropdown = page.locator(".issue-sidebar-combo .dropdown").filter(has=page.locator("strong", has_text=menu))
    dropdown.locator(".fixed-text").click()
    dropdown.get_by_text(item, exact=True).click()
    if menu == "Labels":
        dropdown.locator(".fixed-text").click()


def create(page, title, body, label=None):
    follow(page, link(page, "New Issue"))
    page.fill("#issue_title", title)
    page.fill("#new-issue textarea[name=content]", body)
    if label:
        pick(page, "Labels", label)
    follow(page, button(page, "Create Issue"))


def comment(page, text):
    page.fill("#comment-form textarea[name=content]", text)
    with page.expect_event("load"):
        page.click("#comment-button")


def close_or_reopen(page):
    with page.expect_event("load"):
        page.click("#status-button")


def rename(page, title):
    page.click("#issue-title-edit-show")
    page.fill("#issue-title-editor [name=title]", title)
    follow(page, button(page.locator("#issue-title-editor"), "Save"))


def move(page, milestone):
    with page.expect_navigation():
        pick(page, "Milestone", milestone)


def delete(page):
    page.click("[data-modal='#sidebar-delete-issue']")
    follow(page, page.locator("#sidebar-delete-issue .ok"))


def open_labels(page):
    open_issues(page)
    follow(page, link(page, "Labels"))


def label_row(page, name):
    return page.locator(".issue-label-list li").filter(has=page.get_by_text(name, exact=True))


def save_label(page, name, description, colour=None):
    form = page.locator("#issue-label-edit-modal")
    form.locator("[name=title]").fill(name)
    if colour:
        form.locator("[name=color]").fill(colour)
    form.locator("[name=description]").fill(description)
    follow(page, button(form, "Save"))


def add_label(page, name, description, colour):
    button(page, "New Label").click()
    save_label(page, name, description, colour)


def edit_label(page, old, name, description):
    label_row(page, old).locator(".edit-label-button").click()
    save_label(page, name, description)


def delete_label(page, name):
    label_row(page, name).locator(".link-action").click()
    follow(page, page.locator(".modal.active .ok"))


def open_milestones(page):
    open_issues(page)
    follow(page, link(page.get_by_role("main"), "Milestones"))


def add_milestone(page, title, description):
    follow(page, link(page, "New Milestone"))
    page.fill("[name=title]", title)
    page.fill("textarea[name=content]", description)
    follow(page, button(page, "Create Milestone"))


def titles(page):
    return page.locator("#issue-list .issue-title").all_inner_texts()


def open_each(page):
    for title in titles(page):
        open_issue(page, title)
        page.go_back()


def session(page):
    login(page)
    open_each(page)
    next_page(page)
    open_each(page)
    show(page, "Closed")
    open_each(page)
    open_labels(page)
    open_milestones(page)

    for choices in (
        [("Label", "bug"), ("Sort", "Oldest")],
        [("Label", "visitors"), ("Milestone", "Eclipse night")],
        [("Milestone", "Spring opening"), ("Sort", "Most commented")],
    ):
        open_issues(page)
        for menu, item in choices:
            choose(page, menu, item)
    show(page, "Closed")
    for order in ("Oldest", "Most commented"):
        open_issues(page)
        choose(page, "Sort", order)
        next_page(page)
    open_issues(page)
    for words in ("camera", "night", "dome"):
        search(page, words)

    for title, body, label in [
        ("Eyepiece case won't latch", "The hinge is bent.", "hardware"),
        ("Sell tea & cocoa on the terrace", 'Guests ask for "something hot" & a seat.', "visitors"),
        ("Track the Perséides", "Count them with the wide lens.", None),
    ]:
        open_issues(page)
        create(page, title, body, label)

    for title, *steps in [
        ("Cloud alarm is too quiet", (comment, "A louder bell is fitted."), (close_or_reopen,)),
        ("Catalogue misspells Boötes", (comment, 'Zoë\'s list has "Bootes" & worse.'), (move, "Winter refit")),
        ("Queue targets for the night", (rename, "Queue stars & planets for the night"), (move, "Eclipse night")),
        ("Eyepiece case won't latch", (rename, "Eyepiece case won't shut"), (comment, "Tape holds it for now.")),
        ("Sell tea & cocoa on the terrace", (move, "Spring opening"), (close_or_reopen,)),
        ("Track the Perséides", (delete,)),
        ("Email the first picture of the night", (delete,)),
    ]:
        open_issues(page)
        if title not in titles(page):
            next_page(page)
        open_issue(page, title)
        for action, *words in steps:
            action(page, *words)
    for title in ("Dome lags behind the mount", "Cloud alarm is too quiet"):
        show(page, "Closed")
        open_issue(page, title)
        close_or_reopen(page)
        open_issues(page)

    open_labels(page)
    add_label(page, "optics", "Mirrors & lenses", "#006b75")
    add_label(page, "urgent", "Can't wait for the next shift", "#e11d21")
    add_label(page, "café", 'The "Orbit" counter', "#eb6420")
    edit_label(page, "idea", "wish", "Nice to have")
    edit_label(page, "optics", "glass", "Mirrors, lenses & filters")
    delete_label(page, "urgent")
    delete_label(page, "météo")

    open_milestones(page)
    add_milestone(page, "School week", "Five classes & their teachers")
    add_milestone(page, "Comet watch", "If it's bright enough")
    open_issues(page)
    next_page(page)
    show(page, "Closed")
