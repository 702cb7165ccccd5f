#!/usr/bin/env bash
# Two servers on one home, behind the round-robin TLS proxy of docs/operations.md, serve the official Python client.
# shellcheck source=tests/interop/setup.sh
. "$(dirname "$0")/setup.sh"

need_apt nginx nginx-light
need_python mcp-2 mcp==2.4.0
certify "$SCRATCH"

# example LANGUAGE: the manual's block in that language.
example() {
    sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/p" "$ROOT/docs/operations.md" | sed '1d; $d'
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

port=$(free_port)
site=$(example nginx | sed "s/127.0.0.1:8080/${address[a]}/; s/127.0.0.1:8081/${address[b]}/
    s/listen [^;]*/listen 127.0.0.1:$port ssl/; s|/etc/ssl/toolcrib|$SCRATCH|")
cat >"$SCRATCH/nginx.conf" <<END
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log off;
    $(printf '%s_temp_path temp;\n' client_body proxy fastcgi uwsgi scgi)
    $site
}
END
nginx -p "$SCRATCH" -c nginx.conf -e stderr &

TOKEN=$TOKEN python "$ROOT/tests/interop/nginx/client.py" "$port" "$SCRATCH" "${process[a]}"
