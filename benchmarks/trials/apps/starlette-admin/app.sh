#!/usr/bin/env bash
# Starlette-Admin over a translation bureau's jobs: `install DIR`, then `serve DIR PORT`.
set -euo pipefail
cd "$2"

write_project() {
  # The stock page fetches its font from the internet.
  mkdir -p templates
  sed '/@import url/d' venv/lib/python*/site-packages/starlette_admin/templates/base.html > templates/base.html

  cat > bureau.py <<'PY'
import enum

from sqlalchemy import Boolean, Column, Enum, ForeignKey, Integer, Numeric, String, Text, create_engine
from sqlalchemy.orm import declarative_base, relationship
from starlette.applications import Starlette
from starlette_admin.contrib.sqla import Admin, ModelView

engine = create_engine("sqlite:///live.sqlite3", connect_args={"check_same_thread": False})
Base = declarative_base()
Language = enum.Enum("Language", {name: name for name in ("Dutch", "French", "Polish", "Spanish")}, type=str)


class Client(Base):
    __tablename__ = "client"
    id = Column(Integer, primary_key=True)
    name = Column(String(60), nullable=False)
    contact = Column(String(60), nullable=False)

    def __admin_repr__(self, request):
        return self.name


class Job(Base):
    __tablename__ = "job"
    id = Column(Integer, primary_key=True)
    name = Column(String(80), nullable=False)
    client_id = Column(ForeignKey("client.id"), nullable=False)
    client = relationship(Client)
    language = Column(Enum(Language), nullable=False)
    words = Column(Integer, nullable=False)
    fee = Column(Numeric(7, 2), nullable=False)
    urgent = Column(Boolean, default=False)
    notes = Column(Text)

    def __admin_repr__(self, request):
        return self.name


class JobView(ModelView):
    fields = ["id", "name", "client", "language", "words", "fee", "urgent", "notes"]
    exclude_fields_from_list = ["notes"]
    searchable_fields = ["name", "language", "words"]
    sortable_fields = ["id", "name", "words", "fee"]
    fields_default_sort = ["id"]
    page_size = 10


class ClientView(ModelView):
    fields = ["id", "name", "contact"]
    fields_default_sort = ["id"]
    page_size = 10


app = Starlette()
admin = Admin(engine, title="Word for Word", secret_key="translation-bureau-trial")
admin.add_view(JobView(Job, menu_label="Jobs"))
admin.add_view(ClientView(Client, menu_label="Clients"))
admin.mount_to(app)
PY

  cat > seed.py <<'PY'
from decimal import Decimal

from bureau import Base, Client, Job, engine
from sqlalchemy.orm import Session

Base.metadata.create_all(engine)
with Session(engine) as session:
    session.add_all(Client(name=name, contact=contact) for name, contact in [
        ("Alder Pumps", "Wanda Król"),
        ("Hôtel Miravel", "Luc D'Amiel"),
        ("Pike & Sorrel", "Hester Pike"),
        ("Tinker's Toys", "Raúl Obregón"),
    ])
    session.flush()
    # No two word counts or fees are equal, so a sorted list has only one right order.
    for name, client, language, words, fee, urgent, notes in [
        ("Pump manual", 1, "Polish", 12400, "1364.00", False, "Use the old glossary."),
        ("Café menu", 2, "Spanish", 640, "83.20", True, "Leave dish names alone."),
        ("Terms & conditions", 3, "French", 5200, "780.00", False, "Needs a sworn stamp."),
        ("Kite leaflet", 4, "Dutch", 310, "45.50", False, None),
        ("Safety sheet", 1, "French", 1850, "240.75", True, None),
        ("Guest's handbook", 2, "Dutch", 3900, "429.10", False, 'Say "lodge", not "hut".'),
        ("Lease contract", 3, "Spanish", 7300, "1095.40", True, "Two copies."),
        ('Label for 8" bear', 4, "French", 90, "25.00", False, "Must fit the tag."),
        ("Valve catalogue", 1, "Dutch", 9800, "882.30", False, None),
        ("Spa brochure", 2, "Polish", 1420, "184.60", False, "Photos to follow."),
        ("Patent claim", 3, "French", 4100, "820.90", True, "Drawings & tables too."),
        ("Board game rules", 4, "Spanish", 2750, "302.50", False, None),
        ("Warranty card", 1, "Spanish", 220, "33.80", False, None),
        ("Wine menu", 2, "French", 880, "114.40", False, "Changes each season."),
        ("Supply contract", 3, "Polish", 6600, "990.25", False, None),
        ("Recall notice", 4, "French", 470, "94.15", True, "Ring when done."),
        ("Boiler manual", 1, "French", 15100, "1510.70", False, None),
        ("Fire notice", 2, "Dutch", 150, "28.35", True, None),
        ("Director's résumé", 3, "Dutch", 1100, "143.95", False, "Private."),
        ("Puzzle box text", 4, "Polish", 560, "67.20", False, None),
        ("Trade fair talk", 1, "Spanish", 3300, "396.45", True, None),
        ("Wedding brochure", 2, "French", 2050, "266.85", False, None),
    ]:
        session.add(Job(
            name=name, client_id=client, language=language, words=words, fee=Decimal(fee),
            urgent=urgent, notes=notes,
        ))
    session.commit()
PY
}

case $1 in
  install)
    python3 -m venv venv
    venv/bin/pip install -q starlette-admin==1.0.3 starlette==1.11.2 sqlalchemy==2.1.10 uvicorn==0.58.0 \
      jinja2==3.1.6 python-multipart==0.0.37 itsdangerous==2.2.0 anyio==4.17.0 greenlet==3.5.6
    write_project
    venv/bin/python seed.py
    mv live.sqlite3 start.sqlite3
    ;;
  serve)
    rm -f live.sqlite3*
    cp start.sqlite3 live.sqlite3
    exec venv/bin/uvicorn bureau:app --host 127.0.0.1 --port "$3"
    ;;
esac
