# Sourced after setup.sh by the checks that need a database server. Each function installs one, and starts it on
# loopback as a background job, with TLS by the certificate in $SCRATCH/tls.
# shellcheck shell=bash

certify "$SCRATCH/tls"

# await_line FILE TEXT: waits until the last background job has logged the text.
await_line() {
    until grep -qs "$2" "$1"; do
        kill -0 $! || { cat "$1" >&2 && return 1; }
        sleep 0.1
    done
}

# start_postgresql PORT: the superuser `postgres` has the password `admin`.
start_postgresql() {
    need_apt pg_ctlcluster postgresql
    local programs folder=$SCRATCH/postgresql as_user=()
    programs=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)
    cp -r "$SCRATCH/tls" "$folder"
    echo admin >"$folder/password"
    # PostgreSQL refuses to run as root.
    if [ "$(id -u)" = 0 ]; then
        as_user=(setpriv --reuid nobody --regid nogroup --clear-groups env --chdir "$folder")
        chmod o+x "$SCRATCH"
        chown -R nobody "$folder"
    fi
    "${as_user[@]}" "$programs/initdb" --pgdata "$folder/data" --username postgres --pwfile "$folder/password" \
        --auth scram-sha-256 --encoding UTF8 --no-locale --no-sync >/dev/null
    "${as_user[@]}" "$programs/postgres" -D "$folder/data" -h 127.0.0.1 -p "$1" -k '' -F -l \
        --ssl_cert_file="$folder/certificate.pem" --ssl_key_file="$folder/key.pem" 2>"$folder.log" &
    await_line "$folder.log" 'ready to accept'
}

# serve_mysql NAME PORT PROGRAM OPTION...: `admin` has every right and the password `admin`.
serve_mysql() {
    local folder=$SCRATCH/$1 port=$2 program=$3
    shift 3
    printf '%s;\n' "CREATE USER admin IDENTIFIED BY 'admin'" 'GRANT ALL ON *.* TO admin WITH GRANT OPTION' >"$folder.sql"
    "$program" --no-defaults --user="$(id -un)" --datadir="$folder" --bind-address=127.0.0.1 --port="$port" \
        --socket="$folder.socket" --init-file="$folder.sql" --skip-name-resolve --skip-log-bin \
        --secure-file-priv="$SCRATCH/exports" "$@" 2>"$folder.log" &
    await_line "$folder.log" "port: $port"
}

# start_mysql PORT
start_mysql() {
    # Some of its programs have the names of MariaDB's.
    local PATH=$PATH
    need_conda mysql 'mysql-server=9'
    mkdir -p "$SCRATCH/exports"
    mysqld --no-defaults --initialize-insecure --user="$(id -un)" --datadir="$SCRATCH/mysql" 2>/dev/null
    serve_mysql mysql "$1" mysqld --mysqlx=off --ssl-cert="$SCRATCH/tls/certificate.pem" --ssl-key="$SCRATCH/tls/key.pem"
}

# start_mariadb PORT: this one has no TLS, as is usual for it.
start_mariadb() {
    need_apt mariadbd mariadb-server-core
    need_apt my_print_defaults mariadb-client-core
    mkdir -p "$SCRATCH/exports"
    mariadb-install-db --no-defaults --basedir=/usr --datadir="$SCRATCH/mariadb" --skip-test-db --skip-name-resolve >/dev/null
    serve_mysql mariadb "$1" mariadbd --skip-ssl
}
