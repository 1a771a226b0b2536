#!/usr/bin/env bash
# FastAdmin over a tree nursery's stock: `install DIR`, then `serve DIR PORT`.
set -euo pipefail
cd "$2"
export PYTHONPATH=. DJANGO_SETTINGS_MODULE=settings
export ADMIN_USER_MODEL=User ADMIN_USER_MODEL_USERNAME_FIELD=username ADMIN_SITE_NAME="Hollow Lane Trees"
export ADMIN_SECRET_KEY=tree-nursery-trial-tree-nursery-trial

write_project() {
  mkdir -p nursery
  touch nursery/__init__.py

  cat > settings.py <<'PY'
SECRET_KEY = "tree-nursery-trial"
ALLOWED_HOSTS = ["127.0.0.1"]
ROOT_URLCONF = "urls"
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "live.sqlite3"}}
INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes", "nursery"]
PY

  cat > nursery/models.py <<'PY'
from django.db import models


class Grower(models.Model):
    name = models.CharField(max_length=60)
    town = models.CharField(max_length=60)

    def __str__(self):
        return self.name


class Tree(models.Model):
    name = models.CharField(max_length=80)
    grower = models.ForeignKey(Grower, on_delete=models.CASCADE)
    form = models.CharField(max_length=20, choices=[(form, form) for form in ("Whip", "Bush", "Standard")])
    height = models.IntegerField()
    stock = models.IntegerField()
    native = models.BooleanField(default=False)
    notes = models.TextField(null=True)

    def __str__(self):
        return self.name
PY

  cat > urls.py <<'PY'
from django.contrib.auth.models import User
from django.urls import path
from fastadmin import DjangoModelAdmin, get_django_admin_urls, register
from nursery.models import Grower, Tree


@register(Tree)
class TreeAdmin(DjangoModelAdmin):
    verbose_name_plural = "Trees"
    list_display = ("name", "grower", "form", "height", "stock", "native")
    list_display_links = search_fields = ("name",)
    list_filter = ("grower", "native")
    sortable_by = ("name", "height", "stock")
    ordering = ("id",)


@register(Grower)
class GrowerAdmin(DjangoModelAdmin):
    verbose_name_plural = "Growers"
    list_display = ("name", "town")
    list_display_links = search_fields = ("name",)
    ordering = ("id",)


@register(User)
class UserAdmin(DjangoModelAdmin):
    list_display = fields = ("username", "email")

    def authenticate(self, username, password):
        user = User.objects.filter(username=username).first()
        return user.id if user and user.check_password(password) else None


urlpatterns = [path("admin/", get_django_admin_urls())]
PY

  cat > seed.py <<'PY'
import django

django.setup()

from django.contrib.auth.models import User
from nursery.models import Grower, Tree

User.objects.create_superuser("hazel", "hazel@example.com", "graft-and-prune")
for name, town in [
    ("Marsh & Daughters", "Ely"), ("Pépinière Roux", "Angers"), ("O'Hara's Field", "Sligo"), ("Top Acre", "Ludlow"),
]:
    Grower.objects.create(name=name, town=town)

# No two heights or stocks are equal, so a sorted list has only one right order.
for name, grower, form, height, stock, native, notes in [
    ("Silver birch", 1, "Standard", 310, 42, True, "Stake for two winters."),
    ("Field maple", 3, "Whip", 60, 480, True, None),
    ("Mirabelle de Nancy", 2, "Bush", 145, 19, False, "Self-fertile."),
    ("Cox's apple", 4, "Bush", 130, 66, False, "Needs a partner & full sun."),
    ("Copper beech", 1, "Standard", 275, 8, False, None),
    ("Rowan", 3, "Whip", 85, 215, True, "Birds take the berries."),
    ("Doyenné pear", 2, "Bush", 160, 27, False, None),
    ('Cherry "Stella"', 4, "Standard", 220, 35, False, "Net it in June."),
    ("Sessile oak", 3, "Whip", 45, 1200, True, None),
    ("Japanese maple", 2, "Bush", 95, 14, False, "Keep out of the wind."),
    ("Crab apple", 1, "Standard", 240, 53, True, None),
    ("Black alder", 3, "Whip", 70, 360, True, "For wet ground."),
    ("Walnut", 4, "Standard", 290, 6, False, None),
    ("Downy birch", 1, "Whip", 55, 640, True, None),
    ("Quince", 2, "Bush", 120, 23, False, "Sold in 12 litre pots."),
    ("Bird cherry", 3, "Standard", 205, 31, True, None),
    ("Holm oak", 4, "Bush", 110, 17, False, "Evergreen."),
    ("Hornbeam", 1, "Whip", 80, 905, True, None),
    ("Sweet chestnut", 2, "Standard", 335, 11, False, None),
    ("Goat willow", 3, "Bush", 150, 74, True, "Cut back hard."),
    ("Perry pear", 4, "Standard", 255, 9, False, None),
    ("Small-leaved lime", 1, "Standard", 360, 48, True, None),
]:
    Tree.objects.create(name=name, grower_id=grower, form=form, height=height, stock=stock, native=native, notes=notes)
PY
}

case $1 in
  install)
    python3 -m venv venv
    venv/bin/pip install -q fastadmin==0.2.22 django==5.2.20 asgiref==3.14.0 pyjwt==2.16.0
    write_project
    venv/bin/django-admin makemigrations -v 0 nursery
    venv/bin/django-admin migrate -v 0
    venv/bin/python seed.py
    mv live.sqlite3 start.sqlite3
    ;;
  serve)
    rm -f live.sqlite3*
    cp start.sqlite3 live.sqlite3
    exec venv/bin/django-admin runserver --noreload "127.0.0.1:$3"
    ;;
esac
