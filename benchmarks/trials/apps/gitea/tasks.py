"""Tasks for Gitea's issues, labels and milestones."""

from urllib.parse import urlsplit

PORT = 4117
START = "/ines/dome-control/issues"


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


def texts(scope, selector):
    return [" ".join(text.split()) for text in scope.locator(selector).all_text_contents()]


def rows(page, row, cells):
    return [" | ".join(texts(each, cells)) for each in page.locator(row).all()]


def read_list(page):
    return {
        "counts": texts(page, "#issue-filters .small-menu-items a"),
        "rows": rows(page, "#issue-list > .flex-item", ".issue-title, .labels-list .label, .index, .milestone"),
    }


def read_issue(page):
    return {
        "path": urlsplit(page.url).path,
        "heading": texts(page, "#issue-title-display h1, .issue-state-label"),
        "comments": rows(page, ".timeline-item.comment:not(.form)", ".comment-header .author, .render-content"),
        "labels": texts(page, ".issue-sidebar-combo .labels-list .label"),
        "milestone": texts(page, ".issue-sidebar-combo:has([name=milestone_id]) > .list a"),
    }


def read_issue_then_list(page):
    issue = read_issue(page)
    open_issues(page)
    return {"issue": issue, "list": read_list(page)}


def read_labels(page):
    return rows(page, ".issue-label-list li", ".label-title .label, .desc, .open-issues")


def read_milestones(page):
    return rows(page, ".milestone-card", "h3, .render-content")


def seen_labels_and_list(page):
    open_labels(page)
    labels = read_labels(page)
    open_issues(page)
    return {"labels": labels, "list": read_list(page)}


def seen_two_issues(page):
    issues = []
    for title in ('"Park" button points at the wall', "Filter wheel skips a slot"):
        open_issue(page, title)
        issues.append(read_issue(page))
        open_issues(page)
    return issues


def write_create_issue(page):
    create(page, 'Guide camera says "no star" & stops', "It began after Noël's visit.", "bug")
    return read_issue_then_list(page)


def write_comment(page):
    open_issue(page, "Camera cable snags on the pier")
    comment(page, 'Søren\'s "long" cable & two clips should do.')
    return read_issue(page)


def write_rename_and_move(page):
    open_issue(page, "Log wind & humidity each minute")
    rename(page, "Log wind, dew & °C each minute")
    move(page, "Winter refit")
    return read_issue_then_list(page)


def write_delete_issue(page):
    open_issue(page, "Print a sky map for each guest")
    delete(page)
    return read_list(page)


def write_add_milestone(page):
    open_milestones(page)
    add_milestone(page, "Fête des étoiles", "Music & telescopes on the lawn")
    return read_milestones(page)


def chain_create_comment_close(page):
    create(page, "Ladder rung is cracked", "Third from the top.")
    open_issues(page)
    open_issue(page, "Ladder rung is cracked")
    comment(page, "Tom's brother welded it.")
    close_or_reopen(page)
    closed = read_issue_then_list(page)
    show(page, "Closed")
    return {**closed, "closed list": read_list(page)}


def chain_label_add_edit_delete(page):
    open_labels(page)
    add_label(page, "safety", "Stairs & ladders", "#207de5")
    added = read_labels(page)
    edit_label(page, "safety", "sécurité", 'Ask before "fixing"')
    edited = read_labels(page)
    delete_label(page, "sécurité")
    return {"added": added, "edited": edited, "deleted": read_labels(page)}


def query_label_then_milestone(page):
    choose(page, "Label", "hardware")
    labelled = read_list(page)
    choose(page, "Milestone", "Winter refit")
    return {"labelled": labelled, "in milestone": read_list(page)}


def query_search_sorted(page):
    search(page, "mount")
    found = read_list(page)
    choose(page, "Sort", "Oldest")
    return {"found": found, "oldest first": read_list(page)}


def query_closed_with_label(page):
    show(page, "Closed")
    choose(page, "Label", "bug")
    return read_list(page)


def beyond_close_milestone(page):
    open_milestones(page)
    follow(page, page.locator(".milestone-card", has_text="Winter refit").get_by_text("Close", exact=True))
    return read_milestones(page)


def beyond_branches(page):
    follow(page, page.locator(".secondary-nav").get_by_role("link", name="Code"))
    follow(page, page.locator(".repository-summary a[href$='/branches']"))
    return {"path": urlsplit(page.url).path, "branches": texts(page, ".page-content table a[href*='/src/branch/']")}
