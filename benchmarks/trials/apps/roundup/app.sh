#!/usr/bin/env bash
# Roundup's classic tracker over an observatory's issues: `install DIR`, then `serve DIR PORT`.
set -euo pipefail
cd "$2"

write_seed() {
  cat > seed.py <<'PY'
from datetime import datetime, timedelta

from roundup import date, instance, password

db = instance.open("start").open("admin")
clock = datetime(2024, 3, 4, 9, 0)


def commit():
    """Roundup stamps each change with the time of day. Move it back, to be the same on every install."""
    global clock
    stamp = clock.strftime("%Y%m%d%H%M%S.000")
    for name in db.getclasses():
        for table, column in ((f"_{name}", "_creation"), (f"_{name}", "_activity"), (f"{name}__journal", "date")):
            db.sql(f"update {table} set {column} = ? where {column} > ?", (stamp, stamp))
    db.commit()
    db.clearCache()
    clock += timedelta(hours=25, minutes=7)


def message(author, text):
    db.setCurrentUser(author)
    return db.msg.create(author=db.getuid(), content=text, date=date.Date(clock))


for username, realname in [
    ("ines", "Inês Carvalho"), ("tobias", "Tobias Lindqvist"), ("maeve", "Maeve O'Rourke"), ("kenji", "Kenji Arai"),
]:
    db.user.create(username=username, realname=realname, address=f"{username}@observatory.test", roles="User",
                   password=password.Password("red-torch-42", config=db.config))
commit()

for title, priority, status, creator, assignee, text in [
    ("Dome shutter sticks in frost", "urgent", "in-progress", "tobias", "kenji", "The motor stalls below zero."),
    ("Booking form loses the date", "bug", "unread", "maeve", None, "Going back a step empties the field."),
    ("Q&A night needs a microphone", "wish", "unread", "ines", None, "The back row hears nothing."),
    ("Main mirror is dusty", "bug", "deferred", "kenji", "tobias", "Wait for dry weather before washing."),
    ("Café card reader drops out", "urgent", "chatting", "maeve", "ines", "The cable is loose at the till."),
    ("Red torches for visitors", "feature", "resolved", "ines", "maeve", "White light spoils the view."),
    ("Mount drifts after an hour", "critical", "in-progress", "kenji", "kenji", "The tracking motor runs slow."),
    ("Children's star map is out of print", "feature", "unread", "maeve", None, "Three schools have asked."),
    ('Sign says "Planetarum"', "bug", "testing", "tobias", "maeve", "A new sign is at the printer."),
    ("Weather station reports no wind", "bug", "need-eg", "ines", "tobias", "Perhaps frost in the bearing."),
    ("Projector lamp flickers", "urgent", "unread", "tobias", None, "It starts halfway through the show."),
    ("Ramp to the dome is slippery", "critical", "resolved", "maeve", "tobias", "Moss grows on the north side."),
    ("Newsletter shows <br> tags", "bug", "chatting", "ines", "ines", "Only in the plain text edition."),
    ("Loan telescopes for schools", "wish", "deferred", "kenji", None, "We would need five and a van."),
    ("Camera cable snags on the pier", "bug", "in-progress", "tobias", "kenji", "It catches when pointing east."),
    ("Gift vouchers in the booking form", "feature", "chatting", "maeve", "ines", "Visitors ask every December."),
    ("Roof leaks over the library", "critical", "testing", "ines", "maeve", "A bucket stands by the atlases."),
    ("Solar filter has a pinhole", "urgent", "resolved", "kenji", "kenji", "Taken out of use at once."),
    ("Bench by the sundial", "wish", "unread", "tobias", None, "Older visitors have nowhere to sit."),
    ("Audio guide in Português", "feature", "in-progress", "ines", "ines", "Half of the script is translated."),
]:
    first = message(creator, text)
    db.issue.create(title=title, priority=db.priority.lookup(priority), status=db.status.lookup(status),
                    assignedto=assignee and db.user.lookup(assignee), messages=[first])
    commit()

for issue, author, text in [
    ("5", "ines", "Tape holds it for now."),
    ("1", "kenji", "Trying a thinner grease."),
    ("13", "maeve", "I see it on my phone too."),
    ("9", "maeve", "The proof is spelt right."),
]:
    db.issue.set(issue, messages=[*db.issue.get(issue, "messages"), message(author, text)])
    commit()
db.close()
PY
}

case $1 in
  install)
    if [ ! -x /usr/bin/python3 ]; then
      apt-get -o DPkg::Lock::Timeout=300 -q update
      apt-get -o DPkg::Lock::Timeout=300 -qy install --no-install-recommends python3
    fi
    python3 -m venv venv
    venv/bin/pip install -q roundup==2.6.0
    # With mail_debug, mail goes to a file and is never sent.
    venv/bin/roundup-admin -i start install classic sqlite \
      tracker_name=Observatory,tracker_web=http://127.0.0.1/tracker/,mail_domain=observatory.test,mail_host=localhost,mail_debug=/dev/null
    venv/bin/roundup-admin -i start initialise brass-eyepiece-42
    write_seed
    venv/bin/python seed.py
    ;;
  serve)
    # The server will not run as root, and `nobody` may not be able to read DIR or root's Python.
    # So it runs on Debian's Python, from a copy in the temporary folder.
    live=${TMPDIR:-/tmp}/roundup-trial-$3
    rm -rf "$live"
    mkdir -m 700 "$live"
    cp -a start "$live/tracker"
    cp -a venv/lib/python*/site-packages/roundup "$live"
    cd "$live"
    sed -i "s|^web = .*|web = http://127.0.0.1:$3/tracker/|" tracker/config.ini
    if [ "$(id -u)" = 0 ]; then chown -R nobody .; fi
    # Roundup keeps the nosy list in a set, whose order would change from run to run.
    export PYTHONHASHSEED=0
    exec /usr/bin/python3 -m roundup.scripts.roundup_server -u nobody -t thread -n 127.0.0.1 -p "$3" "tracker=$live/tracker"
    ;;
esac
