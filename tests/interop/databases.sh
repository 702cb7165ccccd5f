#!/usr/bin/env bash
# query_sql and describe_database on real PostgreSQL, MySQL and MariaDB servers. Arguments go to unittest.
# shellcheck source=tests/interop/setup.sh
. "$(dirname "$0")/setup.sh"
# shellcheck source=tests/interop/database_servers.sh
. "$ROOT/tests/interop/database_servers.sh"

need_python databases 'psycopg[binary]==3.3.11' 'PyMySQL[rsa]==1.2.4'
certify "$SCRATCH/stranger"
for server in postgresql mysql mariadb; do
    port=$(free_port)
    "start_$server" "$port"
    export "${server^^}_PORT=$port"
done
SCRATCH=$SCRATCH PYTHONPATH=$ROOT/bench python -B -m unittest discover -s "$ROOT/tests/interop/databases" "$@"
