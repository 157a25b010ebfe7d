#!/usr/bin/env python3
"""A strict stand-in for Pyroscope's and Parca's push routes, on the loopback interface.

It decodes each pprof file with a reader of its own, refuses whatever either server would refuse or
silently drop, and appends a line of JSON about each request to DIRECTORY/requests. Its port goes to
DIRECTORY/port. Each request first takes a line from DIRECTORY/script, if there is one:

    ok                      judge the request as usual
    hang                    never answer
    drop                    close the connection
    STATUS [HEADER VALUE]   answer so, repeating the Authorization header in the body
"""

import argparse
import base64
import gzip
import json
import re
import ssl
import threading
import time
import uuid
from collections import Counter, defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PYROSCOPE = "/push.v1.PusherService/Push"
PARCA = "/api/profiles/writeraw"
NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def require(condition, message):
    if not condition:
        raise ValueError(message)


def varint(data, at):
    value = shift = 0
    while data[at] & 0x80:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
    return value | data[at] << shift, at + 1


class Message:
    def __init__(self, data):
        self.fields, at = defaultdict(list), 0
        while at < len(data):
            tag, at = varint(data, at)
            value, at = varint(data, at)
            require(tag & 7 in (0, 2), "unexpected wire type")
            if tag & 7 == 2:
                require(at + value <= len(data), "truncated field")
                value, at = data[at:at + value], at + value
            self.fields[tag >> 3].append(value)

    def number(self, field):
        return self.fields[field][-1] if self.fields[field] else 0

    def numbers(self, field):
        result = []
        for item in self.fields[field]:
            if isinstance(item, int):
                result.append(item)
                continue
            at = 0
            while at < len(item):
                value, at = varint(item, at)
                result.append(value)
        return result

    def messages(self, field):
        return [Message(item) for item in self.fields[field]]

    def table(self, field):
        items = self.messages(field)
        require(all(item.number(1) == i + 1 for i, item in enumerate(items)), "ids out of order")
        return dict(enumerate(items, 1))


def check_labels(pairs):
    labels = dict(pairs)
    require(len(labels) == len(pairs), "repeated label")
    require(len(labels) <= 24, "too many labels")
    for name, value in pairs:
        require(NAME.fullmatch(name), f"bad label name {name}")
        require(0 < len(value.encode()) <= 2048, f"bad value of {name}")
    return labels


def read_pprof(packed, series, limits):
    data = gzip.decompress(packed)
    profile = Message(data)
    strings = [item.decode() for item in profile.fields[6]]
    require(strings[0] == "", "the first string is not empty")
    types = [strings[item.number(1)] for item in profile.messages(1)]
    require(all(map(NAME.fullmatch, types)) and len(set(types)) == len(types), "bad sample type")
    require(NAME.fullmatch(strings[profile.messages(11)[0].number(1)]), "bad period type")
    mappings, locations, functions = profile.table(3), profile.table(4), profile.table(5)
    require(all(item.number(2) in mappings for item in locations.values()), "unknown mapping")
    samples = profile.messages(2)
    require(0 < len(samples) <= limits.max_samples, "too many samples, or none")
    require(len(data) <= limits.max_bytes, "the profile is too large")
    require(profile.number(9) and profile.number(10), "no time or duration")
    totals = Counter()
    for sample in samples:
        values = sample.numbers(2)
        require(len(values) == len(types) and max(values) < 2**63, "bad values")
        own = [(strings[item.number(1)], strings[item.number(2)]) for item in sample.messages(3)]
        check_labels(series + own)
        stack = [strings[functions[line.number(1)].number(2)]
                 for location in sample.numbers(1) for line in locations[location].messages(4)]
        for kind, value in zip(types, values):
            totals[kind, ";".join(reversed(stack)), tuple(own)] += value
    return {"time": profile.number(9) // 10**9, "bytes": len(data), "count": len(samples),
            "samples": [{"type": kind, "stack": stack, "labels": dict(own), "value": value}
                        for (kind, stack, own), value in totals.items() if value]}


def read_request(route, body, limits):
    request = json.loads(body.decode())
    (series,) = request["series"]
    (sample,) = series["samples"]
    require(set(series) == {"labels", "samples"}, "unknown field")
    if route == PYROSCOPE:
        require(set(request) == {"series"} and set(sample) == {"ID", "rawProfile"}, "bad fields")
        require(str(uuid.UUID(sample["ID"])) == sample["ID"], "bad ID")
        items, needed = series["labels"], {"__name__", "service_name"}
    else:
        require(set(request) == {"normalized", "series"} and set(sample) == {"rawProfile"}
                and request["normalized"] is True, "bad fields")
        items, needed = series["labels"]["labels"], {"__name__"}
    pairs = [(item["name"], item["value"]) for item in items]
    labels = check_labels(pairs)
    require(needed <= set(labels), "a label is missing")
    return {"labels": labels, "id": sample.get("ID"),
            **read_pprof(base64.b64decode(sample["rawProfile"], validate=True), pairs, limits)}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    lock = threading.Lock()

    def next_step(self):
        script = self.server.options.directory / "script"
        steps = script.read_text().splitlines() if script.exists() else []
        if steps:
            script.write_text("".join(f"{step}\n" for step in steps[1:]))
        return steps[0].split() if steps else ["ok"]

    def judge(self, body):
        route = self.path.removeprefix("/prefix")
        if route not in (PYROSCOPE, PARCA):
            return {"status": 404}
        if self.headers["Content-Type"] != "application/json":
            return {"status": 415}
        try:
            return {"status": 200, **read_request(route, body, self.server.options)}
        except (ValueError, LookupError, TypeError, OSError, EOFError) as error:
            return {"status": 400, "message": repr(error)}

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        authorization = self.headers["Authorization"]
        with self.lock:
            step, *header = self.next_step()
            entry = self.judge(body) if step == "ok" else {
                "status": int(step) if step.isdigit() else 0, "message": f"from {authorization}"}
            entry.update(path=self.path, at=time.monotonic(), authorization=authorization,
                         tenant=self.headers["X-Scope-OrgID"])
            with open(self.server.options.directory / "requests", "a") as log:
                print(json.dumps(entry), file=log)
        if step == "hang":
            self.rfile.read()
        if not entry["status"]:
            self.close_connection = True
            return
        reply = json.dumps({"message": entry["message"]} if "message" in entry else {}).encode()
        self.send_response(entry["status"])
        if header:
            self.send_header(*header)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--max-samples", type=int, default=16000)
    parser.add_argument("--max-bytes", type=int, default=2000000)
    parser.add_argument("--tls", metavar="PEM", help="a certificate and its key")
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.options = options = parser.parse_args()
    if options.tls:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(options.tls)
        server.socket = context.wrap_socket(server.socket, server_side=True)
    (options.directory / "requests").touch()
    (options.directory / "port").write_text(str(server.server_port))
    server.serve_forever()


if __name__ == "__main__":
    main()
