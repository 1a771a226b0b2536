#!/usr/bin/env bash
# Flask-Admin over a cheese wholesaler's stock: `install DIR`, then `serve DIR PORT`.
set -euo pipefail
cd "$2"

write_project() {
  cat > cellar.py <<'PY'
from pathlib import Path

from flask import Flask
from flask_admin import Admin
from flask_admin.contrib.sqla import ModelView
from flask_admin.form import SecureForm
from flask_sqlalchemy import SQLAlchemy

app = Flask(__name__)
app.config["SECRET_KEY"] = "cheese-cellar-trial"
app.config["SQLALCHEMY_DATABASE_URI"] = f"sqlite:///{Path('live.sqlite3').resolve()}"
db = SQLAlchemy(app)


class Dairy(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    name = db.Column(db.String(60), nullable=False)
    contact = db.Column(db.String(60), nullable=False)
    cheeses = db.relationship("Cheese", back_populates="dairy", order_by="Cheese.id")

    def __str__(self):
        return self.name


class Cheese(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    name = db.Column(db.String(80), nullable=False)
    dairy_id = db.Column(db.ForeignKey("dairy.id"), nullable=False)
    dairy = db.relationship(Dairy, back_populates="cheeses")
    milk = db.Column(db.Enum("cow", "goat", "sheep", "buffalo"), nullable=False)
    flavour = db.Column(db.String(80), nullable=False)
    price = db.Column(db.Numeric(6, 2), nullable=False)
    wheels = db.Column(db.Integer, nullable=False)
    organic = db.Column(db.Boolean, default=False)
    notes = db.Column(db.Text)

    def __str__(self):
        return self.name


class View(ModelView):
    form_base_class = SecureForm
    page_size = 10
    can_view_details = True
    column_default_sort = "id"


class CheeseView(View):
    column_list = ["name", "dairy", "milk", "flavour", "price", "wheels", "organic"]
    column_details_list = ["id", *column_list, "notes"]
    form_columns = [*column_list, "notes"]
    column_searchable_list = ["name", "flavour"]
    column_sortable_list = ["name", "price", "wheels"]
    column_filters = ["milk", "wheels", "organic", "dairy.name"]
    column_labels = {"dairy.name": "Dairy name"}


class DairyView(View):
    column_list = form_columns = ["name", "contact"]
    column_details_list = ["id", "name", "contact", "cheeses"]


admin = Admin(app, name="Rind & Wheel")
admin.add_view(CheeseView(Cheese, db, name="Cheeses"))
admin.add_view(DairyView(Dairy, db, name="Dairies"))
PY

  cat > seed.py <<'PY'
from decimal import Decimal

from cellar import Cheese, Dairy, app, db

with app.app_context():
    db.create_all()
    db.session.add_all(Dairy(name=name, contact=contact) for name, contact in [
        ("Larkfield Farm", "Nuala O'Dwyer"),
        ("Ferme du Héron", "Benoît Aubrac"),
        ("Moss & Daughters", "Edith Moss"),
        ("Shepherd's Gate", "Iñaki Urrutia"),
        ("Low Meadow", "Sanne de Wit"),
    ])
    db.session.flush()
    # No two prices or stock counts are equal, so a sorted list has only one right order.
    for name, dairy, milk, flavour, price, wheels, organic, notes in [
        ("Larkfield Blue", 1, "cow", "salty, creamy", "21.50", 14, True, "Turn every Monday."),
        ("Petit Héron", 2, "goat", "lemon, chalk", "28.00", 32, False, "Sold in boxes of six."),
        ("Old Mossback", 3, "cow", "nutty, sharp", "17.25", 9, False, None),
        ("Drover's Round", 4, "sheep", "nutty, sweet", "31.80", 6, True, "Cut to order."),
        ("Meadow Pearl", 5, "buffalo", "fresh milk", "14.40", 48, False, "Keep in brine."),
        ("Smoked Lark", 1, "cow", "oak smoke", "19.90", 21, False, None),
        ("Bûche Cendrée", 2, "goat", "ash, lemon", "26.60", 17, True, "Bruises easily."),
        ("Port & Pepper", 3, "cow", "pepper, fruit", "16.10", 25, False, 'The label says "winter only".'),
        ("Gatepost", 4, "sheep", "grass, butter", "24.75", 11, False, None),
        ("Dyke Red", 5, "cow", "mild, sweet", "9.80", 60, True, "For the school kitchens."),
        ("Nettle Coat", 1, "cow", "mushroom, butter", "22.30", 8, True, "The leaves can be eaten."),
        ("Tomme du Marais", 2, "cow", "earth, cellar", "18.70", 13, False, None),
        ("Edith's Crumble", 3, "cow", "sharp, lemon", "12.95", 36, False, "Wrap in cloth."),
        ("Ewe Tree Blue", 4, "sheep", "salty, pepper", "34.20", 4, True, None),
        ("Polder Smoke", 5, "buffalo", "beech smoke", "20.05", 19, False, "Hang, do not stack."),
        ("Barn Owl", 1, "goat", "honey, hay", "27.45", 7, True, None),
        ("Crème de Roseau", 2, "cow", "creamy, mild", "15.60", 28, False, "Short shelf life."),
        ("Quarry Reserve", 3, "cow", "caramel, nutty", "104.00", 2, True, "Aged five years."),
        ("High Fold", 4, "sheep", "thyme, hay", "29.10", 15, False, None),
        ("Cumin Wheel", 5, "cow", "cumin, butter", "11.35", 41, False, None),
        ("Lark Curd", 1, "cow", "fresh, mild", "7.50", 54, True, "Comes in tubs."),
        ("Écluse Bleue", 2, "goat", "salty, earth", "30.40", 5, False, None),
        ("Ale Washed", 3, "cow", "malt, bacon", "23.85", 12, False, "Store apart from the rest."),
        ("Shearling", 4, "sheep", "fresh, grass", "13.20", 23, True, None),
        ("Windmill White", 5, "goat", "sweet, almond", "25.15", 0, False, "Back in the spring."),
    ]:
        db.session.add(Cheese(
            name=name, dairy_id=dairy, milk=milk, flavour=flavour, price=Decimal(price),
            wheels=wheels, organic=organic, notes=notes,
        ))
    db.session.commit()
PY
}

case $1 in
  install)
    python3 -m venv venv
    venv/bin/pip install -q flask-admin==2.2.1 flask-sqlalchemy==3.1.1 flask==3.1.3 werkzeug==3.1.9 \
      jinja2==3.1.6 sqlalchemy==2.1.10 wtforms==3.3.2
    write_project
    venv/bin/python seed.py
    mv live.sqlite3 start.sqlite3
    ;;
  serve)
    rm -f live.sqlite3*
    cp start.sqlite3 live.sqlite3
    exec venv/bin/flask --app cellar run --host 127.0.0.1 --port "$3"
    ;;
esac
