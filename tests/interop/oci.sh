#!/usr/bin/env bash
# `install` against Debian's docker-registry on loopback: open over HTTP, then with TLS and a password.
# The second also serves a component at an HTTPS URL.
# shellcheck source=tests/interop/setup.sh
. "$(dirname "$0")/setup.sh"
need_apt docker-registry docker-registry
need_apt htpasswd apache2-utils
need_apt openssl openssl
need_apt curl curl

hello=$(component hello)
cd "$SCRATCH"
export DOCKER_CONFIG=$SCRATCH/docker
mkdir "$DOCKER_CONFIG"

openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=root -keyout root.key -out root.pem 2>/dev/null
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=registry -keyout tls.key -out tls.pem \
    -CA root.pem -CAkey root.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE 2>/dev/null
htpasswd -Bbn ada hunter22 >passwords

request() { curl --silent --show-error --fail --noproxy '*' --cacert root.pem --user ada:hunter22 "$@"; }
digest() { echo "sha256:$(sha256sum "$1" | cut -c1-64)"; }

# start URL HTTP_SETTINGS OTHER_SETTINGS: runs a registry. All of them serve the same store.
start() {
    local settings=registry-${1##*:}.yml
    cat >"$settings" <<END
version: 0.1
log: {level: error, accesslog: {disabled: true}}
storage: {filesystem: {rootdirectory: $SCRATCH/store}}
http: {addr: "${1#*://}", $2}
$3
END
    docker-registry serve "$settings" >>registry.log 2>&1 &
    request --retry 60 --retry-connrefused --retry-delay 1 "$1/v2/" >/dev/null 2>&1 || { cat registry.log && false; }
}

# layer FILE TYPE: uploads a blob, and prints its descriptor.
layer() {
    local upload
    upload=$(request -X POST -o /dev/null -w '%header{location}' "http://$open/v2/tools/hello/blobs/uploads/")
    request -X PUT -H 'Content-Type: application/octet-stream' --data-binary "@$1" "$upload&digest=$(digest "$1")"
    printf '{"mediaType": "%s", "digest": "%s", "size": %d}' "$2" "$(digest "$1")" "$(wc -c <"$1")"
}

# publish TAG TYPE JSON: uploads a manifest, and keeps it as TAG.json.
publish() {
    printf '{"schemaVersion": 2, "mediaType": "%s", %s}' "$2" "$3" >"$1.json"
    request -X PUT -H "Content-Type: $2" --data-binary "@$1.json" "http://$open/v2/tools/hello/manifests/$1"
}

# installs SOURCE: the component must install, answer, and go again.
installs() {
    "$TOOLCRIB" install "$1" --name hello --yes >said 2>&1 || { cat said && false; }
    cmp "$hello" "$TOOLCRIB_HOME/components/hello.wasm"
    [ "$("$TOOLCRIB" call hello__greet name=Ada 2>/dev/null)" = 'Hello, Ada!' ]
    "$TOOLCRIB" remove hello 2>/dev/null
    echo "installed $1"
}

# refuses SOURCE REASON
refuses() {
    if "$TOOLCRIB" install "$1" --name hello --yes >said 2>&1 || ! grep -qi "$2" said; then cat said && false; fi
    [ ! -e "$TOOLCRIB_HOME/components/hello.wasm" ]
    echo "refused $1: $2"
}

open=127.0.0.1:$(free_port)
start "http://$open" '' ''
image=application/vnd.oci.image.manifest.v1+json
echo '{"architecture": "wasm", "os": "wasip2"}' >config.json
echo 'permissions: {network: {allow: [{host: greetings.test}]}}' >policy.yaml
config="\"config\": $(layer config.json application/vnd.wasm.config.v0+json)"
code=$(layer "$hello" application/wasm)
publish latest $image "$config, \"layers\": [$code]"
publish policy $image "$config, \"layers\": [$code, $(layer policy.yaml application/vnd.wasm.policy.v1+yaml)]"
publish container $image "$config, \"layers\": [$(layer config.json application/vnd.oci.image.layer.v1.tar)]"
publish index application/vnd.oci.image.index.v1+json "$(printf '"manifests": [{"mediaType": "%s", "digest": "%s", "size": %d}]' \
    $image "$(digest latest.json)" "$(wc -c <latest.json)")"

installs "oci://$open/tools/hello"
installs "oci://$open/tools/hello:index"
installs "oci://$open/tools/hello@$(digest latest.json)"
installs "oci://$open/tools/hello:policy"
grep -q 'Granted net https://greetings.test' said
refuses "oci://$open/tools/hello:absent" 'manifest unknown'
refuses "oci://$open/tools/hello@$(digest passwords)" 'manifest unknown'
refuses "oci://$open/tools/hello:container" 'not a component'

"$TOOLCRIB" install "oci://$open/tools/hello" >said 2>&1
"$TOOLCRIB" update 2>&1 | grep 'up to date'
# An empty custom section makes other bytes of the same component.
{ cat "$hello" && printf '\0\2\1x'; } >newer.wasm
publish latest $image "$config, \"layers\": [$(layer newer.wasm application/wasm)]"
"$TOOLCRIB" update --yes >said 2>&1
cmp newer.wasm "$TOOLCRIB_HOME/components/hello.wasm"
"$TOOLCRIB" remove hello 2>/dev/null
publish latest $image "$config, \"layers\": [$code]"

locked=127.0.0.1:$(free_port)
start "https://$locked" "tls: {certificate: $SCRATCH/tls.pem, key: $SCRATCH/tls.key}" \
    "auth: {htpasswd: {realm: test, path: $SCRATCH/passwords}}"
blob=https://ada:hunter22@$locked/v2/tools/hello/blobs/$(digest "$hello")
refuses "oci://$locked/tools/hello" certificate
refuses "$blob" certificate
printf '[network]\ncertificates = ["%s"]\n' "$SCRATCH/root.pem" >"$TOOLCRIB_HOME/config.toml"
installs "$blob"
if grep hunter22 said; then false; fi

log_in() { printf '{"auths": {"%s": {"auth": "%s"}}}' "$locked" "$(printf %s "$1" | base64)" >"$DOCKER_CONFIG/config.json"; }
refuses "oci://$locked/tools/hello" 'no credentials stored'
log_in ada:wrong
refuses "oci://$locked/tools/hello" 'did not accept'
log_in ada:hunter22
installs "oci://$locked/tools/hello"

# Docker Desktop keeps passwords behind a helper program.
printf '#!/bin/sh\ncat >/dev/null\necho %s\n' "'{\"Username\": \"ada\", \"Secret\": \"hunter22\"}'" >docker-credential-test
chmod +x docker-credential-test
echo '{"credsStore": "test"}' >"$DOCKER_CONFIG/config.json"
PATH=$SCRATCH:$PATH installs "oci://$locked/tools/hello@$(digest latest.json)"

# A blob that has changed in the registry's store is caught by its digest.
stored=$(find store -path "*$(digest "$hello" | cut -d: -f2)/data")
printf x | dd of="$stored" bs=1 seek=100 conv=notrunc status=none
refuses "oci://$open/tools/hello" digest
