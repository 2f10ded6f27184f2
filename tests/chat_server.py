"""A stand-in for a chat completions server, on loopback."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(content, **choice):
    message = {"role": "assistant", "content": content}
    return 200, {"choices": [{"message": message, **choice}], "usage": {"total_tokens": 42}}


def answer(value, **choice):
    return completion(json.dumps({"answer": value}), **choice)


def error(status, message, **more):
    return status, {"error": {"message": message, **more}}


def text_of(request):
    return json.loads(request["messages"][-1]["content"])["text"]


class ChatServer(ThreadingHTTPServer):
    """`respond(request)` gives a status and a body. Requests are kept, with their headers."""

    request_queue_size = 128

    def __init__(self, respond):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond, self.requests, self.spans = respond, [], []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *details):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that timed out, or was killed, has hung up."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        started = time.perf_counter()
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request["headers"] = dict(self.headers)
        self.server.requests.append(request)
        status, body = self.server.respond(request)
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(content)
        self.server.spans.append((started, time.perf_counter()))

    def log_message(self, *arguments):
        pass
