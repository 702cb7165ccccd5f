#!/usr/bin/env bash
# Telemetry reaches Python's gRPC and HTTP servers over mutual TLS, and the official bindings decode it.
# shellcheck source=tests/interop/setup.sh
. "$(dirname "$0")/setup.sh"

need_python otlp grpcio==1.86.1 opentelemetry-proto==1.46.2
certify "$SCRATCH/trusted"
certify "$SCRATCH/stranger"
GRPC_VERBOSITY=NONE PYTHONPATH=$ROOT/bench python "$ROOT/tests/interop/otlp/receiver.py" "$SCRATCH"
