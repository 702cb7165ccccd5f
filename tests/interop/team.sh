#!/usr/bin/env bash
# The store in PostgreSQL: the document tests on it, moving a home there and back, and three replicas behind nginx
# that are killed under load while the database restarts. Arguments name some of the checks in team/check.py.
# shellcheck source=tests/interop/setup.sh
. "$(dirname "$0")/setup.sh"
export PYTHONPATH=$ROOT/bench SCRATCH ROOT

need_apt nginx nginx-light
need_conda pgvector postgresql=18 pgvector
need_conda compose docker-compose
CONFORMANCE=$(component conformance) python3 -B "$ROOT/tests/interop/team/check.py" "$@"
