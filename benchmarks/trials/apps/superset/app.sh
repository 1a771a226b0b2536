#!/usr/bin/env bash
# Apache Superset for a mountain railway, on SQLite: `install DIR`, then `serve DIR PORT`.
set -euo pipefail
cd "$2"
export SUPERSET_HOME=$PWD/live SUPERSET_CONFIG_PATH=$PWD/superset_config.py TZ=UTC
unset PYTHONDONTWRITEBYTECODE

write_project() {
  cat > superset_config.py <<'PY'
import os

SECRET_KEY = "a-made-up-key-for-a-trial-on-loopback"
SQLALCHEMY_DATABASE_URI = f"sqlite:///{os.environ['SUPERSET_HOME']}/superset.db?check_same_thread=false"
RATELIMIT_ENABLED = False
COMPRESS_REGISTER = False
# The analytics pixel is built into the UI. This policy stops the browser from asking other hosts for anything.
TALISMAN_CONFIG = {
    "content_security_policy": {"default-src": ["'self'", "'unsafe-inline'", "'unsafe-eval'", "data:", "blob:"]},
    "force_https": False,
    "session_cookie_secure": False,
}
PY
  cat > seed.py <<'PY'
from datetime import datetime, timedelta

from flask_migrate import upgrade
from superset.app import create_app

TEMPLATES = [
    ("Summit night", "body { background: navy; }"),
    ("Café menu", "h1 { font-family: serif; }"),
    ("Ticket office", ".header { color: maroon; }"),
    ("Snow & ice", "body { background: azure; }"),
    ('The "heritage" look', "h2 { color: sienna; }"),
    ("Driver's tablet", "body { font-size: 20px; }"),
    ("Platform screen", ".header { display: none; }"),
    ("Night office", "a { color: gold; }"),
]
LAYERS = [
    ("Track works", "Rails, rack & sleepers"),
    ("Weather closures", "Föhn, snow and lightning"),
    ("Fare changes", 'Includes the "early bird" ticket'),
    ("Steam days", "When No. 7 'Hélène' runs"),
    ("School holidays", "Valley and canton"),
    ("Café & shop offers", "At the summit station"),
    ("Tunnel works", "Lining and drains"),
    ("Guides' open days", "Walks from Crêt halt"),
    ("Signal changes", "Passing loop only"),
    ("Depot closures", "Stocktaking"),
]

with create_app().app_context():
    from superset import appbuilder, db, security_manager
    from superset.models.annotations import AnnotationLayer
    from superset.models.core import CssTemplate

    upgrade()
    appbuilder.add_permissions(update_perms=True)
    security_manager.sync_role_definitions()
    # The login page posts UI events. A refusal sets a logged-out cookie, which can land after the login.
    post_events = security_manager.find_permission_view_menu("can_log", "Superset")
    security_manager.add_permission_role(security_manager.find_role("Public"), post_events)
    role = security_manager.find_role("Admin")
    admin = security_manager.add_user("admin", "Inès", "Brunner", "ines@railway.example", role, "cogwheel-1896")
    db.session.query(CssTemplate).delete()
    rows = [CssTemplate(template_name=name, css=css) for name, css in TEMPLATES]
    rows += [AnnotationLayer(name=name, descr=about) for name, about in LAYERS]
    for number, row in enumerate(rows):
        row.created_on = row.changed_on = datetime(2024, 3, 1, 9) + timedelta(days=number)
        row.created_by_fk = row.changed_by_fk = admin.id
    db.session.add_all(rows)
    db.session.commit()
PY
}

case $1 in
  install)
    python3 -m venv venv
    venv/bin/pip install -q uv==0.14.0
    venv/bin/uv pip install -q --python venv/bin/python \
      apache-superset==6.1.0 flask==2.3.3 flask-appbuilder==5.0.2 flask-caching==2.3.1 flask-limiter==3.12 \
      flask-sqlalchemy==2.5.1 sqlalchemy==1.4.54 alembic==1.19.2 marshmallow==3.26.2 werkzeug==3.1.9 \
      gunicorn==27.0.1 rich==13.9.4 cachetools==8.0.5
    write_project
    mkdir -p live
    venv/bin/python seed.py
    mv live start
    ;;
  serve)
    rm -rf live
    cp -r start live
    exec venv/bin/gunicorn --bind "127.0.0.1:$3" --threads 4 "superset.app:create_app()"
    ;;
esac
