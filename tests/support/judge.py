"""A scripted judge on the loopback interface, which rejects what OpenAI's API would."""

import base64
import contextlib
import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import jsonschema
import numpy as np

KEY = "sk-test-0123456789abcdef"
DROP = object()


def _only(required, **optional):
    properties = required | optional
    return {
        "type": "object",
        "properties": properties,
        "required": list(required),
        "additionalProperties": False,
    }


TEXT = {"type": "string", "minLength": 1}
IMAGE = _only(
    {"url": {"type": "string", "pattern": "^data:image/(jpeg|png|webp|gif);base64,"}},
    detail={"enum": ["auto", "low", "high", "original"]},
)
PARTS = [
    _only({"type": {"const": "text"}, "text": TEXT}),
    _only({"type": {"const": "image_url"}, "image_url": IMAGE}),
]
MESSAGES = [
    _only({"role": {"enum": ["system", "user"]}, "content": TEXT}),
    _only({"role": {"const": "user"}, "content": {"type": "array", "items": {"anyOf": PARTS}}}),
]
SCHEMA = _only(
    {"name": {"pattern": "^[\\w-]{1,64}$"}, "schema": {"type": "object"}},
    strict={"type": "boolean"},
)
REQUEST = jsonschema.Draft202012Validator(
    _only(
        {"model": TEXT, "messages": {"type": "array", "minItems": 1, "items": {"anyOf": MESSAGES}}},
        temperature={"type": "number", "minimum": 0, "maximum": 2},
        response_format=_only({"type": {"const": "json_schema"}, "json_schema": SCHEMA}),
    )
)


def _check_strict(schema):
    if schema["type"] == "object":
        assert schema["additionalProperties"] is False
        assert schema["required"] == list(schema["properties"])
        for inner in schema["properties"].values():
            _check_strict(inner)


class Request:
    def __init__(self, body):
        self.body = body
        self.schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
        content = body["messages"][-1]["content"]
        self.parts = [
            part["text"] if "text" in part else _decoded(part["image_url"]["url"])
            for part in ([{"text": content}] if isinstance(content, str) else content)
        ]
        self.images = [part for part in self.parts if not isinstance(part, str)]
        self.text = "\n".join(part for part in self.parts if isinstance(part, str))

    def grades(self):
        """By label: how bright its last frame is, from 1 to 3. So a test knows each answer."""
        found, label = {}, "video"
        for part in self.parts:
            if not isinstance(part, str):
                found[label] = 1 + int(part.mean() // 86)
            elif named := re.search(r"frames of video (\w+)", part):
                label = named[1]
        return found


def _decoded(url):
    header, _, data = url.partition(",")
    data = base64.b64decode(data, validate=True)
    assert data.startswith(b"\x89PNG" if "png" in header else b"\xff\xd8")
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB)


def by_schema(request):
    grades = request.grades()
    seen = f"seen {sum(int(image.sum()) for image in request.images) or hash(request.text)}"

    def filled(schema, label):
        if schema["type"] == "object":
            inner = schema["properties"].items()
            return {name: filled(each, name if name in grades else label) for name, each in inner}
        return grades[label] if schema["type"] == "integer" else f"{seen} <script>"

    return json.dumps(filled(request.schema, next(iter(grades), "")))


def in_plain_text(request):
    """As a server that ignores the schema. Labels come last first, as nothing forbids."""
    if "score" not in json.dumps(request.schema):
        sums = sum(int(image.sum()) for image in request.images)
        return {
            "caption": f"[Video Caption]: a thing\n[Video Description]: first {sums}",
            "analysis": "[Your analysis]: none\n[Your question]: why?",
            "description": f"[Descriptions]: second {sums}\n[Answers]: an answer",
        }[request.schema["required"][0]]
    lines = [
        f"- **{label}**: {grade}, because 2 things move, because of 4 causes"
        for label, grade in reversed(request.grades().items())
    ]
    return "\n".join(["Step 1: 720p", *lines])


def completion(content, finish_reason="stop", refusal=None):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    return 200, {
        "model": "scripted",
        "system_fingerprint": "fp_1",
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
    }


def error(status, message="trouble", code=None, **headers):
    return status, {"error": {"message": message, "code": code}}, {"retry-after-ms": "1"} | headers


class Server(ThreadingHTTPServer):
    """`script` holds the next replies, and then `answer` makes them."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.script = [], []
        self.answer, self.latency = by_schema, 0
        self.received = self.busy = self.most_busy = 0
        self.lock = threading.Lock()

    def reply(self, handler):
        body = json.loads(handler.rfile.read(int(handler.headers["content-length"])))
        with self.lock:
            self.received += 1
        if (given := handler.headers["authorization"]) != f"Bearer {KEY}":
            return error(401, f"Incorrect API key provided: {given}")
        try:
            assert handler.path == "/v1/chat/completions"
            REQUEST.validate(body)
            request = Request(body)
            _check_strict(request.schema or {"type": None})
        except (AssertionError, jsonschema.ValidationError):
            return error(400, "outside the schema of the API")
        with self.lock:
            self.requests.append(request)
            self.busy += 1
            self.most_busy = max(self.most_busy, self.busy)
            scripted = self.script[:1]
            del self.script[:1]
        time.sleep(self.latency)
        reply = scripted[0] if scripted else self.answer(request)
        with self.lock:
            self.busy -= 1
        return completion(reply) if isinstance(reply, str) else reply

    def handle_error(self, request, address):
        """A killed client is part of the tests."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        if (reply := self.server.reply(self)) is DROP:
            self.close_connection = True
            return
        status, body, headers = (*reply, {})[:3]
        data = json.dumps(body).encode()
        self.send_response(status)
        headers = {"content-type": "application/json", "content-length": len(data), **headers}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def serving():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def graded(grade, seed=0, count=16):
    """Frames to which the scripted judge gives that grade."""
    texture = np.random.default_rng(seed).integers(40, size=(count, 6, 8, 3))
    return (texture + 86 * grade - 63).astype(np.uint8).repeat(8, 1).repeat(8, 2)
