#!/usr/bin/env bash
# Airflow's API server and UI for a seed merchant, on SQLite, with no scheduler: `install DIR`, then `serve DIR PORT`.
set -euo pipefail
cd "$2"
export AIRFLOW_HOME=$PWD/live AIRFLOW__CORE__DAGS_FOLDER=$PWD/dags AIRFLOW__CORE__LOAD_EXAMPLES=false
export AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS=maren:admin
export AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE=$PWD/passwords.json
export AIRFLOW__API_AUTH__JWT_SECRET=seed-merchant-trial-seed-merchant-trial-seed-merchant-trial-seed-merchant
unset PYTHONDONTWRITEBYTECODE

write_project() {
  echo '{"maren": "sweet-pea-42"}' > passwords.json
  mkdir -p dags

  cat > dags/merchant.py <<'PY'
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

for name, tag, paused in [
    ("catalogue_export", "shop", False),
    ("frost_warnings", "field", False),
    ("germination_report", "field", True),
    ("invoice_run", "finance", False),
    ("order_import", "shop", False),
    ("stock_report", "shop", True),
]:
    with DAG(name, schedule=None, tags=[tag], is_paused_upon_creation=paused) as dag:
        EmptyOperator(task_id="work")
    globals()[name] = dag
PY

  cat > seed.py <<'PY'
from airflow.models import Connection, Pool, Variable
from airflow.utils.session import create_session

with create_session() as session:
    # The UI shows 30 variables on a page.
    session.add_all(Variable(key=key, val=value, description=about) for key, value, about in [
        ("shop_name", "Thorn & Thistle", "Printed on every packet"),
        ("order_cutoff", "15:30", "Later orders ship next day"),
        ("vat_rate", "0.2", "Standard rate"),
        ("packet_weight", "4", "Grams, for postage"),
        ("frost_limit", "-2", "Warn below this, in °C"),
        ("catalogue_title", "Graines d'été", "French edition"),
        ("order_prefix", "TT", "Starts each order number"),
        ("stock_floor", "120", "Reorder below this"),
        ("report_day", "Monday", "When the weekly reports go out"),
        ("invoice_footer", 'Say "thank you" & sign', "Last line of an invoice"),
        ("courier", "Müller Express", "For parcels over 2 kg"),
        ("stock_shed", "North barn", "Where bulk seed is kept"),
        ("germination_days", "14", "Length of a tray test"),
        ("invoice_terms", "30 days", "For trade buyers"),
        ("order_limit", "250", "Most packets in one order"),
        ("field_manager", "Zoë O'Neill", "Gets the frost warnings"),
        ("catalogue_pages", "64", "Agreed with the printer"),
        ("report_format", "pdf", "Also used for the archive"),
        ("discount_code", "SPRING10", "Ends in May"),
        ("bulb_season", "autumn", "Opens the bulb pages"),
        ("packet_colour", "sage", "This year's paper"),
        ("humidity_limit", "45", "Per cent, in the store"),
        ("trade_minimum", "80", "Smallest trade order"),
        ("water_hour", "06:00", "Starts the tunnel sprinklers"),
        ("tray_size", "100", "Seeds in one test"),
        ("postage_flat", "2.95", "Up to ten packets"),
        ("postage_free", "40", "No charge above this"),
        ("label_font", "Garamond", "Italic for Latin names"),
        ("newsletter_day", "Friday", "Goes out at noon"),
        ("return_window", "28", "Days, unopened only"),
        ("wind_limit", "55", "Close the tunnels above this"),
        ("archive_years", "7", "How long invoices are kept"),
        ("website_banner", "Sow now", "Top of the home page"),
    ])
    session.add_all(Pool(pool=name, slots=slots, description=about, include_deferred=False) for name, slots, about in [
        ("label_printers", 3, "Packet & parcel labels"),
        ("shop_database", 8, "Don't raise in spring"),
        ("weather_feed", 2, "Météo calls"),
        ("report_builders", 5, 'The "slow" reports'),
    ])
    # Nothing connects to these hosts: no task runs, and connection tests are off by default.
    session.add_all(
        Connection(conn_id=name, conn_type="generic", host=host, port=port, login=login, description=about)
        for name, host, port, login, about in [
            ("shop_orders", "orders.example", 5432, "shop", "Orders & returns"),
            ("courier_desk", "parcels.example", 8443, "thorn", "Müller's booking desk"),
            ("weather_station", "mast.example", 8080, "field", "Top field mast"),
            ("ledger", "books.example", 1433, "accounts", 'The "new" ledger'),
            ("shop_images", "photos.example", 9000, "studio", "Packet photographs"),
            ("print_works", "press.example", 2222, "catalogue", "Takes the catalogue"),
        ]
    )
PY
}

case $1 in
  install)
    python3 -m venv venv
    venv/bin/pip install -q uv==0.14.0
    venv/bin/uv pip install -q --python venv/bin/python \
      apache-airflow==3.1.8 apache-airflow-providers-standard==1.23.0 apache-airflow-providers-smtp==3.2.3 \
      apache-airflow-providers-common-compat==1.24.0 apache-airflow-providers-common-io==1.11.3 \
      apache-airflow-providers-common-sql==3.2.1 sqlalchemy==2.0.59 alembic==1.20.1 fastapi==0.117.1 \
      starlette==0.48.0 cadwyn==5.4.6 pydantic==2.14.4 uvicorn==0.58.0 structlog==26.1.0 pyjwt==2.15.1 \
      cryptography==46.0.5
    write_project
    venv/bin/airflow db migrate
    venv/bin/airflow dags reserialize
    venv/bin/python seed.py
    # Compiled now, so that the server starts quickly.
    AIRFLOW_API_APPS=core venv/bin/python -c "import airflow.api_fastapi.main"
    mv live start
    ;;
  serve)
    rm -rf live
    cp -r start live
    # What `airflow api-server --apps core --workers 1` runs.
    export AIRFLOW_API_APPS=core
    exec venv/bin/python -m uvicorn airflow.api_fastapi.main:app --host 127.0.0.1 --port "$3"
    ;;
esac
