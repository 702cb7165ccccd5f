"""An HTTPS site and a proxy in front of it, both on loopback. Prints their addresses, then serves until killed."""

import base64
import contextlib
import socket
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

LOGIN = "Basic " + base64.b64encode(b"me:p@ss").decode()


class Site(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Length", "8")
        self.end_headers()
        self.wfile.write(b"Over TLS")


class Proxy(BaseHTTPRequestHandler):
    def do_CONNECT(self) -> None:
        """Whatever name is asked for, the tunnel leads to the site."""
        allowed = self.headers["Proxy-Authorization"] == LOGIN
        self.send_response(200 if allowed else 407)
        self.end_headers()
        if allowed:
            with socket.create_connection(("127.0.0.1", site.server_port)) as upstream:
                threading.Thread(target=copy, args=(self.connection, upstream), daemon=True).start()
                copy(upstream, self.connection)


def copy(source: socket.socket, destination: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while chunk := source.recv(65536):
            destination.sendall(chunk)


site = ThreadingHTTPServer(("127.0.0.1", 0), Site)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(Path(__file__).parent.parent / "samples/site.pem")
site.socket = context.wrap_socket(site.socket, server_side=True)
proxy = ThreadingHTTPServer(("127.0.0.1", 0), Proxy)
print(f"127.0.0.1:{site.server_port} 127.0.0.1:{proxy.server_port}", flush=True)
threading.Thread(target=site.serve_forever, daemon=True).start()
proxy.serve_forever()
