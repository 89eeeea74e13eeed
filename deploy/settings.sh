# For every process of the deployment, and for `dqs` in a shell. Source it from the project's root.
# Passwords go into ~/.pgpass, or the file that PGPASSFILE names.

export PGHOST="${PGHOST:-127.0.0.1}" PGPORT="${PGPORT:-5432}"
export CODE_PORT="${CODE_PORT:-4000}" UI_PORT="${UI_PORT:-3000}" API_PORT="${API_PORT:-8400}"

export DAGSTER_HOME="$PWD/deploy"
export DAGSTER_POSTGRES_URL="postgresql+psycopg2://dagster@/dagster"

export DQS_STORE="postgresql://dqs_service@/dqs"
export DQS_DEFINITIONS="$PWD/quality"
export DQS_HOME="$PWD/.dqs"
export DQS_QUARANTINE="$PWD/quarantine"

# Each links to the other, at the addresses that a browser uses.
export DQS_DAGSTER_URL="http://127.0.0.1:$UI_PORT" DQS_CONSOLE_URL="http://127.0.0.1:$API_PORT"
