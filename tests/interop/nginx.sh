#!/usr/bin/env bash
# Two servers on one home, behind the round-robin TLS proxy of docs/operations.md, serve the official Python client.
# shellcheck source=tests/interop/setup.sh
. "$(dirname "$0")/setup.sh"

need_apt nginx nginx-light
need_python mcp-2 mcp==2.4.0
certify "$SCRATCH"

# example LANGUAGE: the manual's block in that language.
example() {
    sed -n "/^## Several machines/q; /^\`\`\`$1\$/,/^\`\`\`\$/p" "$ROOT/docs/operations.md" | sed '1d; $d'
}

cp "$(component conformance)" "$TOOLCRIB_HOME/components/"
{
    example toml
    printf '[components.conformance]\nclient = ["input"]\n'
} >"$TOOLCRIB_HOME/config.toml"
TOKEN=$("$TOOLCRIB" token create proxied)

declare -A address process
for server in a b; do
    touch "$SCRATCH/$server.log"
    "$TOOLCRIB" serve --http 0 --log-format json 2>>"$SCRATCH/$server.log" &
    process[$server]=$!
    until address[$server]=$(grep -om1 '127\.0\.0\.1:[0-9]*' "$SCRATCH/$server.log"); do
        kill -0 "${process[$server]}"
        sleep 0.1
    done
done

# proxy PORT DIRECTIVE: starts nginx on loopback, with the directive first in its upstream.
proxy() {
    cat >"$SCRATCH/$1.conf" <<END
daemon off;
master_process off;
pid $1.pid;
events {}
http {
    access_log off;
    $(printf '%s_temp_path temp;\n' client_body proxy fastcgi uwsgi scgi)
    $(example nginx | sed "s/127.0.0.1:8080/${address[a]}/; s/127.0.0.1:8081/${address[b]}/; s/^upstream .*/& $2/
        s/listen [^;]*/listen 127.0.0.1:$1 ssl/; s|/etc/ssl/toolcrib|$SCRATCH|")
}
END
    nginx -p "$SCRATCH" -c "$1.conf" -e stderr &
    # It writes this once it is listening.
    until [ -s "$SCRATCH/$1.pid" ]; do
        kill -0 $!
        sleep 0.1
    done
}

round_robin=$(free_port)
proxy "$round_robin" ''
sticky=$(free_port)
proxy "$sticky" "hash \$http_authorization consistent;"
TOKEN=$TOKEN python "$ROOT/tests/interop/nginx/client.py" "$round_robin" "$sticky" "$SCRATCH" "${process[a]}"
