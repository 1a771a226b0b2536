#!/usr/bin/env bash
# Prefect's API server and UI for a cider press, on SQLite, with no background services: `install DIR`, then `serve DIR PORT`.
set -euo pipefail
cd "$2"
export PREFECT_HOME=$PWD/live PREFECT_UI_STATIC_DIRECTORY=$PWD/ui PREFECT_SERVER_UI_API_URL=/api TZ=UTC
export PREFECT_SERVER_ANALYTICS_ENABLED=false DO_NOT_TRACK=1 PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT=false
unset PYTHONDONTWRITEBYTECODE
SERVER=(venv/bin/prefect server start --no-services --host 127.0.0.1 --port)

write_seed() {
  cat > seed.py <<'PY'
import time

import httpx

api = httpx.Client(base_url="http://127.0.0.1:4118/api", trust_env=False, timeout=60)
for _ in range(600):
    try:
        api.get("/health")
        break
    except httpx.TransportError:
        time.sleep(0.2)

# The UI shows 10 variables on a page.
for name, value, tags in [
    ("press_name", "Pip & Barrel", ["shop"]),
    ("bottle_size", 750, ["cellar"]),
    ("orchard_keeper", "Zoë O'Neill", ["orchard"]),
    ("label_motto", 'Say "cheers"', ["shop"]),
    ("tank_limit", 18, ["cellar"]),
    ("harvest_start", "September", ["orchard"]),
    ("order_cutoff", "15:30", ["shop"]),
    ("yeast_strain", "Côte des Blancs", ["cellar"]),
    ("frost_limit", -2, ["orchard"]),
    ("order_prefix", "PB", ["shop"]),
    ("tank_count", 12, ["cellar"]),
    ("crate_weight", 20, []),
    ("harvest_crew", "Müller family", ["orchard"]),
    ("bottle_colour", "amber", []),
]:
    api.post("/variables/", json={"name": name, "value": value, "tags": tags}).raise_for_status()
for name, limit, active in [
    ("bottling-line", 2, True),
    ("label-printer", 3, True),
    ("shop-database", 8, True),
    ("weather-feed", 1, False),
    ("shop-mailer", 5, True),
    ("tank-sensors", 12, True),
]:
    api.post("/v2/concurrency_limits/", json={"name": name, "limit": limit, "active": active}).raise_for_status()
for name, about, limit in [
    ("cellar-jobs", "Tanks & bottling", 4),
    ("orchard-jobs", "Météo and picking lists", 2),
    ("shop-jobs", 'The "urgent" orders', 6),
    ("night-reports", "Don't run before ten", 1),
]:
    pool = {"name": name, "type": "process", "description": about, "concurrency_limit": limit}
    api.post("/work_pools/", json=pool).raise_for_status()
PY
}

case $1 in
  install)
    python3 -m venv venv
    venv/bin/pip install -q uv==0.14.0
    venv/bin/uv pip install -q --python venv/bin/python \
      prefect==3.10.0 fastapi==0.165.2 starlette==1.11.2 pydantic==2.14.4 sqlalchemy==2.1.10 alembic==1.20.1 \
      aiosqlite==0.22.1 uvicorn==0.58.0 httpx==0.29.0 pydocket==0.36.4
    write_seed
    mkdir -p live ui
    "${SERVER[@]}" 4118 > seed.log 2>&1 &
    server=$!
    trap 'kill $server' EXIT
    venv/bin/python seed.py
    trap - EXIT
    kill $server
    wait $server || true
    mv live start
    ;;
  serve)
    rm -rf live
    cp -r start live
    export PREFECT_SERVER_DATABASE_MIGRATE_ON_START=false PREFECT_API_BLOCKS_REGISTER_ON_START=false
    exec "${SERVER[@]}" "$3"
    ;;
esac
