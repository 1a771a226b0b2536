"""What `sandbox report` asks for after record_hurried.py, done on the app's starting data."""

import runpy
from pathlib import Path
from types import SimpleNamespace

user = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("record_hurried.py"))))


def look(page, table, name):
    user.open_list(page, table)
    user.view(page, name)
    user.open_list(page, table)


def session(page):
    if page.locator("[name=password]").count():
        page.fill("[name=username]", "admin")
        page.fill("[name=password]", "brass-rivet-42")
        user.follow(page, page.get_by_role("button", name="Login"))

    # Open the record that was deleted unseen, and follow "View" for two branches.
    look(page, "Tools", "Wallpaper steamer")
    look(page, "Branches", "Hilltop Shed")
    look(page, "Branches", "Market Arches")

    # Search, filter, sort and page twice more, also together.
    for words, choice, column in (("er", "Good", "name"), ("saw", "Worn", "deposit")):
        user.open_list(page, "Tools")
        user.search(page, words)
        user.narrow(page, choice)
        user.sort(page, column)
    user.open_list(page, "Tools")
    user.sort(page, "name")
    user.turn(page)

    # Two more of each change, with a look at the result. "Edit" is followed from later pages.
    for name, branch, deposit in (("Post driver", "Old Foundry", "11"), ("Wet vac", "Market Arches", "27.30")):
        user.open_list(page, "Tools")
        user.add(page, name=name, branch=branch, condition="new", deposit=deposit,
                 bought="2021-09-14", notes=f"Comes with the {name.lower()} manual.")
        look(page, "Tools", name)
    user.edit(page, "Laser level", name="Cross-line level", branch="Hilltop Shed", notes="Needs two AA cells.")
    look(page, "Tools", "Cross-line level")
    user.sort(page, "name")
    user.edit(page, "Mitre saw", condition="broken", on_loan=True, bought="2020-05-30")
    look(page, "Tools", "Mitre saw")
    for name in ("Bow saw", "Post driver"):
        look(page, "Tools", name)
        user.delete(page, name)
        user.open_list(page, "Tools")
    for name, keeper in (("Mill Lane", "Tomás Reyes"), ("North Quay", "Ingrid Aas")):
        user.open_list(page, "Branches")
        user.add(page, name=name, keeper=keeper)
        look(page, "Branches", name)
    for name, keeper in (("Market Arches", "Yusuf Demir"), ("Mill Lane", "Hana Novák")):
        user.edit(page, name, keeper=keeper)
        look(page, "Branches", name)
