#!/usr/bin/env bash
# Trac as a heritage railway's job list, on SQLite, with no login: `install DIR`, then `serve DIR PORT`.
set -euo pipefail
cd "$2"
export LANG=C.UTF-8 TZ=UTC

write_config() {
  cat > options.ini <<'INI'
[components]
tracopt.ticket.deleter.* = enabled
trac.versioncontrol.* = disabled
[header_logo]
src =
[query]
items_per_page = 10
[ticket]
default_type = repair
[trac]
# The preview runs on a timer, so its requests would depend on the speed of the machine.
auto_preview_timeout = 0
INI
}

write_seed() {
  cat > seed.py <<'PY'
from datetime import datetime, timedelta, timezone

from trac.env import Environment
from trac.ticket.model import Component, Milestone, Ticket, Type

env = Environment("start")
with env.db_transaction as db:
    for table in ("component", "milestone", "version", "wiki"):
        db(f"DELETE FROM {table}")
    db("DELETE FROM enum WHERE type = 'ticket_type'")


def insert(model, **fields):
    row = model(env)
    for name, value in fields.items():
        setattr(row, name, value)
    row.insert()


for name in ("repair", "inspection", "wish"):
    insert(Type, name=name)
for name, owner in [("Buffet café", "renée"), ("Carriages", "björn"), ("Engines", "maud"), ("Track & signals", "idris")]:
    insert(Component, name=name, owner=owner)
EASTER, GALA, SANTA = "Easter running", "Steam gala", "Santa specials"
for name, about in [(EASTER, "The year's first trains"), (GALA, "Three engines & a brass band"), (SANTA, "Mince pies on board")]:
    insert(Milestone, name=name, description=about)

# One ticket a day, so that no order by date has ties.
for day, (reporter, summary, description, kind, component, priority, milestone, comments, resolution) in enumerate([
    ("maud", 'Injector on "Heron" dribbles', "It wastes water on the climb.", "repair", "Engines", "major", EASTER, ["The cone is worn.", "A spare is being turned."], ""),
    ("idris", "Signal wire sags at the viaduct", "The arm only drops half way.", "repair", "Track & signals", "critical", EASTER, ["Two pulleys replaced."], "fixed"),
    ("renée", "Tea urn trips the fuse", "Only when the toaster is on too.", "repair", "Buffet café", "major", GALA, ["Use the socket by the door."], ""),
    ("björn", "Guard's van door won't slide", "The runner is full of rust.", "repair", "Carriages", "minor", SANTA, [], ""),
    ("maud", "Wash out the boiler", "Due after twenty days in steam.", "inspection", "Engines", "critical", GALA, [], ""),
    ("renée", "Sell crêpes on the platform", "A stall would shorten the queue.", "wish", "Buffet café", "trivial", GALA, [], ""),
    ("idris", "Grease points & rodding", "Start at the loop by the platform.", "inspection", "Track & signals", "major", EASTER, [], ""),
    ("björn", "Re-cover the first class seats", "The cloth has worn through.", "wish", "Carriages", "minor", "", ["Too dear for this year."], "wontfix"),
    ("björn", "Brake hose leaks on coach 4", "The vacuum falls within a minute.", "repair", "Carriages", "blocker", EASTER, ["The coach is out of service.", "Björn's spare doesn't fit."], ""),
    ("idris", "Rotten sleepers at Abbé's Halt", "Six are marked with chalk.", "repair", "Track & signals", "critical", GALA, [], ""),
    ("maud", "Whistle sticks open", "The village has complained.", "repair", "Engines", "minor", "", [], ""),
    ("renée", "Check the fridge seals", "The milk was warm on Sunday.", "inspection", "Buffet café", "minor", SANTA, [], "worksforme"),
    ("björn", "Test steam heating in each coach", "Look for water under the seats.", "inspection", "Carriages", "major", SANTA, ["Needs an engine in steam."], ""),
    ("idris", 'Paint the "Stop & Listen" boards', "Both stand at the farm crossing.", "wish", "Track & signals", "trivial", "", [], ""),
    ("maud", "Water tower valve is stiff", "It takes two people to turn.", "repair", "Engines", "major", SANTA, [], ""),
    ("maud", "Measure the brake blocks", "Those on the tender look thin.", "inspection", "Engines", "blocker", EASTER, [], ""),
]):
    when = datetime(2024, 2, 5, 9, tzinfo=timezone.utc) + timedelta(days=day)
    ticket = Ticket(env)
    ticket.populate({
        "reporter": reporter, "summary": summary, "description": description, "type": kind, "status": "new",
        "component": component, "priority": priority, "milestone": milestone, "owner": Component(env, component).owner,
    })
    ticket.insert(when)
    for comment in comments:
        when += timedelta(hours=1)
        ticket.save_changes("idris" if reporter == "maud" else "maud", comment, when)
    if resolution:
        ticket.populate({"status": "closed", "resolution": resolution})
        ticket.save_changes(reporter, "", when + timedelta(hours=1))
PY
}

case $1 in
  install)
    python3 -m venv venv
    venv/bin/pip install -q Trac==1.6 Jinja2==3.1.6 setuptools==75.8.0
    write_config
    venv/bin/trac-admin start initenv "Alder Valley Railway" sqlite:db/trac.db --config=options.ini > /dev/null
    venv/bin/trac-admin start permission add anonymous TICKET_ADMIN MILESTONE_ADMIN
    write_seed
    venv/bin/python seed.py
    ;;
  serve)
    rm -rf live
    cp -a start live
    exec venv/bin/tracd --single-env --hostname 127.0.0.1 --port "$3" "$PWD/live"
    ;;
esac
