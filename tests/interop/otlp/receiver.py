"""Receives a server's telemetry on loopback. The folder given has the certificates `trusted` and `stranger`."""

import os
import ssl
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import grpc
from client import Client
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

FOLDER = Path(sys.argv[1])
CERTIFICATE, KEY = FOLDER / "trusted/certificate.pem", FOLDER / "trusted/key.pem"
# By HTTP path: the gRPC service, its request, and what one call to `calculate` must put there.
SIGNALS = {
    "/v1/traces": ("trace.v1.TraceService", ExportTraceServiceRequest, 'name: "tools/call calculate"'),
    "/v1/logs": ("logs.v1.LogsService", ExportLogsServiceRequest, 'string_value: "calculate"'),
    "/v1/metrics": ("metrics.v1.MetricsService", ExportMetricsServiceRequest, 'name: "toolcrib.calls"'),
}
# Far more than anything takes. It only ends a hung check.
PATIENCE = 300
arrived = set()


def receive(path, body):
    _, request, expected = SIGNALS[path]
    if expected in str(request.FromString(body)):
        arrived.add(path)
    return b""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receive(self.path, self.rfile.read(int(self.headers["content-length"])))
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


def serve_http():
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=CERTIFICATE)
    tls.load_cert_chain(CERTIFICATE, KEY)
    tls.verify_mode = ssl.CERT_REQUIRED
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server, server.server_port


def serve_grpc():
    server = grpc.server(ThreadPoolExecutor())
    for path, (service, _, _) in SIGNALS.items():
        export = grpc.unary_unary_rpc_method_handler(lambda body, _, path=path: receive(path, body))
        name = f"opentelemetry.proto.collector.{service}"
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(name, {"Export": export})])
    certificate = CERTIFICATE.read_bytes()
    tls = grpc.ssl_server_credentials([(KEY.read_bytes(), certificate)], certificate, require_client_auth=True)
    port = server.add_secure_port("127.0.0.1:0", tls)
    server.start()
    return server, port


def environment(protocol, port, root):
    otlp = {"PROTOCOL": protocol, "ENDPOINT": f"https://127.0.0.1:{port}", "CERTIFICATE": root}
    otlp |= {"CLIENT_CERTIFICATE": CERTIFICATE, "CLIENT_KEY": KEY}
    often = dict.fromkeys(["OTEL_BSP_SCHEDULE_DELAY", "OTEL_BLRP_SCHEDULE_DELAY", "OTEL_METRIC_EXPORT_INTERVAL"], "100")
    ours = {name: value for name, value in os.environ.items() if name.startswith("TOOLCRIB_")}
    return ours | often | {f"OTEL_EXPORTER_OTLP_{key}": str(value) for key, value in otlp.items()}


def check(protocol, port):
    serve = [os.environ["TOOLCRIB"], "serve"]
    arrived.clear()
    with Client(serve, environment(protocol, port, CERTIFICATE)) as client:
        client.call("calculate", expression="6 * 7")
        deadline = time.monotonic() + PATIENCE
        while arrived != SIGNALS.keys():
            assert time.monotonic() < deadline, f"only {arrived} arrived by {protocol}"
            time.sleep(0.1)

    distrustful = environment(protocol, port, FOLDER / "stranger/certificate.pem")
    with subprocess.Popen([*serve, "--http", "0"], env=distrustful, stderr=subprocess.PIPE, text=True) as server:
        watchdog = threading.Timer(PATIENCE, server.kill)
        watchdog.start()
        refused = any("logs are not reaching the collector" in line for line in server.stderr)
        watchdog.cancel()
        server.kill()
    assert refused, f"a collector with an unknown certificate was trusted by {protocol}"
    print(f"{protocol}: traces, logs and metrics decoded; an unknown certificate was refused")


for protocol, start in [("http/protobuf", serve_http), ("grpc", serve_grpc)]:
    _kept_alive, port = start()
    check(protocol, port)
