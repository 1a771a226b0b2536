#!/usr/bin/env bash
# Label Studio over a hotel's labelling projects, on SQLite: `install DIR`, then `serve DIR PORT`.
set -euo pipefail
cd "$2"
export LABEL_STUDIO_BASE_DATA_DIR=$PWD/live SECRET_KEY=hotel-labelling-trial
export COLLECT_ANALYTICS=false LATEST_VERSION_CHECK=false SENTRY_DSN= FRONTEND_SENTRY_DSN=
export XDG_CONFIG_HOME=$PWD/config XDG_DATA_HOME=$PWD/config
export DJANGO_SETTINGS_MODULE=label_studio.core.settings.label_studio
unset PYTHONDONTWRITEBYTECODE

write_project() {
  ln -s venv/lib/python*/site-packages/label_studio package

  # The server fetches tips from the internet. With no address, it answers as it does offline.
  sed -i "/liveContent.json'/s/url = .*/url = ''/" package/core/views.py

  cat > seed.py <<'PY'
import os, sys

import django

sys.path.insert(0, os.path.realpath("package"))
django.setup()
from django.core.management import call_command
from organizations.models import Organization
from rest_framework.test import APIClient
from users.models import User

call_command("migrate", verbosity=0)
user = User.objects.create_user(
    email="ines@example.com", password="harbour-view-7", first_name="Inès", last_name="Marlow"
)
user.active_organization = Organization.create_organization(created_by=user, title="Harbour View")
user.save()
client = APIClient()
client.force_authenticate(user)


def post(path, body):
    answer = client.post(f"/api/{path}", body, format="json")
    assert answer.status_code == 201, answer.content
    return answer.json()


CONFIG = """<View>
  <Text name="text" value="$text"/>
  <Choices name="mood" toName="text" choice="single" showInline="true">
    <Choice value="Praise"/><Choice value="Complaint"/><Choice value="Question"/>
  </Choices>
</View>"""
# The tab that the UI makes when a project is first opened.
HIDDEN = [f"tasks:{name}" for name in """
    inner_id annotations_results annotations_ids predictions_score predictions_model_versions
    predictions_results file_upload storage_filename created_at updated_at updated_by avg_lead_time
    draft_exists""".split()]
NARROW = [f"tasks:{name}" for name in """
    data.guest id completed_at cancelled_annotations total_predictions annotators""".split()]
TAB = {
    "title": "Default", "ordering": [], "type": "list", "target": "tasks",
    "filters": {"conjunction": "and", "items": []},
    "hiddenColumns": {"explore": HIDDEN, "labeling": NARROW + HIDDEN},
    "columnsWidth": {}, "columnsDisplayType": {}, "gridWidth": 4, "gridFitImagesToWidth": False,
    "semantic_search": [], "agreement_selected": {},
}

# No two texts or guests in a project are equal, so a sorted list has only one right order.
for title, description, tasks in [
    ("Lost property notes", "What was left, and where.", []),
    ("Spa feedback", "Cards from the treatment rooms.", [
        ("Sauna was barely warm", "Henrik"),
        ("Lovely towels", "Mina"),
    ]),
    ("Chef's tasting panel", 'Notes on the "spring" menu.', []),
    ("Car park signs", "", []),
    ("Wedding enquiries", "Sent through the web form.", [
        ("Can you seat ninety", "Odile"),
        ("Is confetti allowed", "Bram"),
        ("Thanks for the quick quote", "Yusuf"),
    ]),
    ("Night desk calls", "Calls between ten and six.", []),
    ("Bar & terrace", "Drinks, snacks & service.", []),
    ("Housekeeping log", "Faults found while cleaning.", []),
    ("Café comment cards", "From the box by the till.", [
        ("Best croissant in town", "Amélie"),
        ("Coffee came cold", "Dmitri"),
        ("Do you have oat milk", "Farah"),
        ("Tea & scones were a treat", "Gwen"),
        ("Queue for coffee is too long", "Callum"),
        ("Is the soup vegan", "Esme"),
    ]),
    ("Guest reviews", "Sort each review by its mood.", [
        ("The room had a fine sea view", "Marta"),
        ("Breakfast ran out by nine", "Colin"),
        ("Is there a lift to the top floor", "Zoë"),
        ("Staff were kind & quick", "Anwar"),
        ("Our room smelled of paint", "Petra"),
        ('A "quiet" wing it is not', "Seán"),
        ("Pool was clean and warm", "Beatriz"),
        ("Can we bring a dog", "Ulrich"),
        ("Crème brûlée worth the trip", "D'Arcy"),
        ("Wifi dropped all evening", "Keiko"),
        ("Loved the breakfast buffet", "Tomasz"),
        ("Do you heat the pool in winter", "Hana"),
        ("Noisy pipes in room twelve", "Ravi"),
        ("Evening porter didn't smile", "Lena"),
    ]),
]:
    project = post("projects/", {"title": title, "description": description, "label_config": CONFIG})
    post("dm/views/", {"project": project["id"], "data": TAB})
    if tasks:
        post(f"projects/{project['id']}/import", [{"text": text, "guest": guest} for text, guest in tasks])
PY
}

case $1 in
  install)
    python3 -m venv venv
    venv/bin/pip install -q uv==0.14.0
    venv/bin/uv pip install -q --python venv/bin/python \
      label-studio==1.23.2 label-studio-sdk==2.1.2 django==5.2.20 djangorestframework==3.17.2 \
      pydantic==2.14.4 numpy==2.2.6 pandas==3.1.2 setuptools==84.2.1 gunicorn==23.0.0
    write_project
    venv/bin/python seed.py
    mv live start
    ;;
  serve)
    rm -rf live
    cp -r start live
    exec venv/bin/python -m gunicorn --bind "127.0.0.1:$3" --workers 1 --threads 4 \
      --pythonpath "$(realpath package)" core.wsgi:application
    ;;
esac
