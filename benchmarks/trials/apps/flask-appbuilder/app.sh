#!/usr/bin/env bash
# Flask-AppBuilder over a music shop's hire stock: `install DIR`, then `serve DIR PORT`.
set -euo pipefail
cd "$2"

write_project() {
  cat > hire.py <<'PY'
from pathlib import Path

from flask import Flask
from flask_appbuilder import AppBuilder, Model, ModelView
from flask_appbuilder.models.sqla.base import SQLA
from flask_appbuilder.models.sqla.interface import SQLAInterface
from sqlalchemy import Boolean, Column, ForeignKey, Integer, Numeric, String, Text
from sqlalchemy.orm import relationship

app = Flask(__name__)
app.config["SECRET_KEY"] = "instrument-hire-trial"
app.config["APP_NAME"] = "Reed & Bow Hire"
app.config["SQLALCHEMY_DATABASE_URI"] = f"sqlite:///{Path('live.sqlite3').resolve()}"


class Branch(Model):
    __tablename__ = "branch"
    id = Column(Integer, primary_key=True)
    name = Column(String(60), nullable=False)
    manager = Column(String(60), nullable=False)

    def __repr__(self):
        return self.name


class Instrument(Model):
    __tablename__ = "instrument"
    id = Column(Integer, primary_key=True)
    name = Column(String(80), nullable=False)
    maker = Column(String(60), nullable=False)
    branch_id = Column(Integer, ForeignKey("branch.id"), nullable=False)
    branch = relationship(Branch)
    year = Column(Integer, nullable=False)
    rent = Column(Numeric(6, 2), nullable=False)
    insured = Column(Boolean, default=False)
    notes = Column(Text)

    def __repr__(self):
        return self.name


class InstrumentView(ModelView):
    datamodel = SQLAInterface(Instrument)
    page_size = 10
    base_order = ("id", "asc")
    list_columns = ["name", "maker", "branch", "year", "rent", "insured"]
    show_columns = add_columns = edit_columns = [*list_columns, "notes"]
    search_columns = ["name", "maker", "branch", "year"]
    order_columns = ["name", "year", "rent"]


class BranchView(ModelView):
    datamodel = SQLAInterface(Branch)
    page_size = 10
    base_order = ("id", "asc")
    list_columns = show_columns = add_columns = edit_columns = search_columns = ["name", "manager"]


with app.app_context():
    db = SQLA(app)
    builder = AppBuilder(app, db.session)
    builder.add_view(InstrumentView, "Instruments")
    builder.add_view(BranchView, "Branches")
PY

  cat > seed.py <<'PY'
from decimal import Decimal

from hire import Branch, Instrument, Model, app, builder, db

with app.app_context():
    Model.metadata.create_all(db.engine)
    builder.sm.add_user(
        "marta", "Marta", "Quill", "marta@example.com", builder.sm.find_role("Admin"), "rosin-and-reeds"
    )
    db.session.add_all(Branch(name=name, manager=manager) for name, manager in [
        ("Corn Exchange", "Siobhán Teal"),
        ("St Anne's Yard", "Piet Lammers"),
        ("Quay & Market", "Odile Fauré"),
        ("Northgate", "Tom O'Rell"),
    ])
    db.session.flush()
    # No two years or rents are equal, so a sorted list has only one right order.
    for name, maker, branch, year, rent, insured, notes in [
        ("Student violin", "Harlow & Finch", 1, 2016, "14.50", False, "Comes with two bows."),
        ("Alto saxophone", "Brassard", 2, 2009, "32.00", True, "New pads."),
        ("Cello 3/4", "Harlow & Finch", 3, 2012, "27.25", True, None),
        ("Oboe d'amore", "Lémery", 4, 1988, "58.80", True, "Reeds are sold apart."),
        ("Pocket trumpet", "Brassard", 1, 2019, "12.40", False, None),
        ('Viola 15"', "Kestrel Works", 2, 2004, "19.90", False, 'The case is marked "fragile".'),
        ("Bass clarinet", "Lémery", 3, 1997, "46.60", True, "Keep away from radiators."),
        ("Lever harp", "O'Dunne", 4, 2001, "64.10", True, "Needs a van."),
        ("Tenor trombone", "Brassard", 1, 2014, "21.75", False, None),
        ("Piccolo", "Lémery", 2, 2021, "9.80", False, "For the youth band."),
        ("Double bass", "Harlow & Finch", 3, 1979, "72.30", True, "Stool & cover included."),
        ("Flügelhorn", "Brassard", 4, 2007, "28.70", False, None),
        ("Baroque violin", "Kestrel Works", 1, 1993, "41.95", True, "Gut strings."),
        ("Concert flute", "Lémery", 2, 2018, "16.20", False, None),
        ("Tenor banjo", "O'Dunne", 3, 1984, "18.05", False, "Fourth peg slips."),
        ("French horn", "Brassard", 4, 1999, "37.45", True, None),
        ("Mandolin", "O'Dunne", 1, 2011, "13.60", False, None),
        ("Celesta", "Kestrel Works", 2, 1968, "140.00", True, "Orchestras only."),
        ("Bassoon", "Lémery", 3, 2003, "55.10", True, None),
        ("Electric violin", "Kestrel Works", 4, 2022, "24.35", False, "No amplifier."),
        ("Tenor saxophone", "Brassard", 1, 1991, "39.50", True, None),
        ("Bodhrán", "O'Dunne", 2, 2015, "7.40", False, None),
    ]:
        db.session.add(Instrument(
            name=name, maker=maker, branch_id=branch, year=year, rent=Decimal(rent),
            insured=insured, notes=notes,
        ))
    db.session.commit()
PY
}

case $1 in
  install)
    python3 -m venv venv
    venv/bin/pip install -q flask-appbuilder==5.3.1 flask==3.1.3 werkzeug==3.1.9 jinja2==3.1.6 \
      flask-sqlalchemy==3.1.1 sqlalchemy==2.1.10 sqlalchemy-utils==0.43.0 wtforms==3.3.2 \
      flask-wtf==1.3.0 flask-login==0.6.3 flask-babel==4.0.0 flask-limiter==4.1.1 \
      flask-jwt-extended==4.7.4 marshmallow==4.4.0 marshmallow-sqlalchemy==1.6.0
    write_project
    venv/bin/python seed.py
    mv live.sqlite3 start.sqlite3
    ;;
  serve)
    rm -f live.sqlite3*
    cp start.sqlite3 live.sqlite3
    exec venv/bin/flask --app hire run --host 127.0.0.1 --port "$3"
    ;;
esac
