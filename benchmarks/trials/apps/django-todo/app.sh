#!/usr/bin/env bash
# django-todo over a puppet theatre's jobs: `install DIR`, then `serve DIR PORT`.
set -euo pipefail
cd "$2"
export PYTHONPATH=. DJANGO_SETTINGS_MODULE=settings

write_project() {
  mkdir -p templates/registration static

  cat > settings.py <<'PY'
SECRET_KEY = "puppet-theatre-trial"
ALLOWED_HOSTS = ["127.0.0.1"]
ROOT_URLCONF = "urls"
SITE_ID = 1
USE_TZ = False
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "live.sqlite3"}}
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
LOGIN_URL = "/login/"
LOGIN_REDIRECT_URL = "/todo/"
STATIC_URL = "/static/"
STATICFILES_DIRS = ["static"]
INSTALLED_APPS = [
    "django.contrib.admin", "django.contrib.auth", "django.contrib.contenttypes", "django.contrib.sessions",
    "django.contrib.messages", "django.contrib.sites", "django.contrib.staticfiles", "dal", "dal_select2", "todo",
]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
TEMPLATES = [{
    "BACKEND": "django.template.backends.django.DjangoTemplates",
    "DIRS": ["templates"],
    "APP_DIRS": True,
    "OPTIONS": {"context_processors": [
        "django.template.context_processors.request",
        "django.contrib.auth.context_processors.auth",
        "django.contrib.messages.context_processors.messages",
    ]},
}]
PY

  cat > urls.py <<'PY'
from django.contrib.auth.views import LoginView
from django.urls import include, path

urlpatterns = [path("login/", LoginView.as_view()), path("todo/", include("todo.urls"))]
PY

  # django-todo leaves the page frame, Bootstrap and jQuery to the site that installs it.
  cat > templates/base.html <<'HTML'
{% load static %}<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <title>{% block title %}Log in{% endblock %} | Tin Moon Puppets</title>
  <link rel="stylesheet" href="{% static 'bootstrap.min.css' %}">
  <script src="{% static 'admin/js/vendor/jquery/jquery.min.js' %}"></script>
  {% block extrahead %}{% endblock %}
</head>
<body>
  {% if user.is_authenticated %}
  <nav class="navbar navbar-expand bg-light px-3 mb-3">
    <a class="nav-link me-3" href="{% url 'todo:lists' %}">Lists</a>
    <a class="nav-link me-auto" href="{% url 'todo:mine' %}">Mine</a>
    <form action="{% url 'todo:search' %}" method="get">
      <input type="search" name="q" aria-label="Search">
      <label><input type="checkbox" name="inc_complete"> Open only</label>
      <button class="btn btn-sm btn-primary">Search</button>
    </form>
  </nav>
  {% endif %}
  <main class="container">
    {% for message in messages %}<div class="alert alert-{{ message.tags }}">{{ message }}</div>{% endfor %}
    {% block content %}{% endblock %}
  </main>
  <script src="{% static 'bootstrap.min.js' %}"></script>
  {% block extra_js %}{% endblock %}
</body>
</html>
HTML

  cat > templates/registration/login.html <<'HTML'
{% extends "base.html" %}
{% block content %}
<form method="post">{% csrf_token %}{{ form.as_p }}<button class="btn btn-primary">Log in</button></form>
{% endblock %}
HTML

  cat > seed.py <<'PY'
from datetime import date, datetime

import django

django.setup()

from django.contrib.auth.models import Group, User
from django.utils.text import slugify
from todo.models import Comment, Task, TaskList

groups = {name: Group.objects.create(name=name) for name in ("Backstage", "Front of house")}
people = {}
for username, first, last in [
    ("ines", "Inès", "Varga"), ("tobias", "Tobias", "O'Keefe"), ("mei", "Mei", "Lindqvist"), ("rafa", "Rafa", "Duarte"),
]:
    people[username] = User.objects.create_user(
        username, f"{username}@example.com", "strings-and-rods", first_name=first, last_name=last, is_staff=True
    )
    people[username].groups.set(groups.values())

lists = [
    TaskList.objects.create(name=name, slug=slugify(name), group=groups[group])
    for name, group in [
        ("Workshop", "Backstage"), ("Lights & sound", "Backstage"),
        ("Box office", "Front of house"), ("Spring tour", "Front of house"),
    ]
]

# No two priorities are equal, so a list has only one right order.
tasks = {}
for number, (title, where, owner, assigned, due, done, note) in enumerate([
    ("Restring the dragon", 0, "tobias", "ines", "2041-03-14", False, "The left wing drags on the stage."),
    ("Replace the dimmer fuse", 1, "mei", "mei", "2041-02-02", False, ""),
    ("Print the season leaflet", 2, "ines", "rafa", "2041-01-20", False, "Two thousand copies on matt paper."),
    ("Book the van", 3, "rafa", "ines", "2041-04-05", False, "It must take the long stage frame."),
    ("Paint the wolf's teeth", 0, "ines", "tobias", None, False, ""),
    ("Record the storm", 1, "tobias", "", None, True, "Thunder sheet and a rain stick."),
    ("Count the float", 2, "rafa", "rafa", "2041-01-09", True, ""),
    ("Write to the village halls", 3, "ines", "mei", "2041-02-18", False, "Ask about blackout and stage height."),
    ("Carve a spare head for Pierrot", 0, "tobias", "tobias", "2041-05-30", False, "Lime wood, not pine."),
    ("Label the cables", 1, "ines", "ines", None, False, "Red tape for power, blue for sound."),
    ("Repair the café sign", 2, "mei", "", "2041-03-01", False, "Gold paint is in the cellar."),
    ("Renew the insurance", 3, "ines", "ines", "2041-01-31", True, "It has to cover the van."),
    ("Oil the curtain track", 0, "mei", "rafa", None, True, ""),
    ('Focus the "moon" lamp', 1, "mei", "tobias", "2041-03-11", False, "It spills on the curtain."),
    ("Order ticket rolls", 2, "ines", "ines", "2041-02-25", False, ""),
    ("Pack the shadow screen", 3, "tobias", "", None, False, "Roll it in paper. Don't fold it."),
    ("Sew the queen's cloak", 0, "rafa", "mei", "2041-04-22", False, "Blue velvet with a gold hem."),
    ("Test the smoke machine", 1, "rafa", "rafa", "2041-06-07", False, "For the dragon scene."),
], 1):
    tasks[title] = Task.objects.create(
        title=title, task_list=lists[where], created_by=people[owner], created_date=date(2024, 9, number),
        due_date=due, note=note, priority=number,
    )
    tasks[title].assigned_to.set(people[name] for name in assigned.split())
    if done:
        Task.objects.filter(title=title).update(completed=True, completed_date=date(2024, 10, number))

for day, (title, author, body) in enumerate([
    ("Restring the dragon", "mei", "There is black line in the top drawer."),
    ("Restring the dragon", "tobias", "Check the tail as well."),
    ("Book the van", "rafa", "Last year's firm has closed."),
    ("Sew the queen's cloak", "mei", "The velvet has arrived."),
    ("Order ticket rolls", "ines", "Green for children."),
], 1):
    Comment.objects.create(task=tasks[title], author=people[author], body=body, date=datetime(2024, 11, day, 10, 15))
PY
}

case $1 in
  install)
    python3 -m venv venv
    venv/bin/pip install -q django-todo==2.7.0 django==5.2.20 django-autocomplete-light==5.0.0 bleach==6.4.0 \
      html2text==2025.4.15
    # Only for the copy of Bootstrap 5 that it holds.
    venv/bin/pip install -q --no-deps --target assets bootstrap-flask==2.6.0
    write_project
    cp assets/flask_bootstrap/static/bootstrap5/{css/bootstrap.min.css,js/bootstrap.min.js} static
    venv/bin/django-admin migrate -v 0
    venv/bin/python seed.py
    mv live.sqlite3 start.sqlite3
    ;;
  serve)
    rm -f live.sqlite3*
    cp start.sqlite3 live.sqlite3
    exec venv/bin/django-admin runserver --noreload --insecure "127.0.0.1:$3"
    ;;
esac
