"""Drives headless Chromium over its DevTools pipe, with real mouse and key events."""

import base64
import fcntl
import json
import os
import select
import shutil
import subprocess
import tempfile
from pathlib import Path

PATIENCE = 120  # seconds for any one answer
FLAGS = """--headless --no-sandbox --disable-gpu --disable-dev-shm-usage --remote-debugging-pipe
    --no-first-run --disable-background-networking --disable-component-update --disable-sync
    --disable-default-apps --disable-extensions --disable-breakpad --no-pings
    --password-store=basic --no-proxy-server""".split()
NO_NETWORK = "--host-resolver-rules=MAP * ~NOTFOUND"
KEY_CODES = {"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, "ArrowLeft": 37, "ArrowUp": 38,
             "ArrowRight": 39, "ArrowDown": 40}


class Browser:
    """One tab. `errors` collects the page's exceptions, and `requests` the URLs that it loads."""

    def __init__(self, width=1200, height=800, scale=1):
        self.errors, self.requests = [], []
        self._home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._unread, self._last_id, self._session, self._loaded = b"", 0, None, False
        self._start()
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.call("Target.attachToTarget", targetId=target,
                                  flatten=True)["sessionId"]
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(width, height, scale)

    def _start(self):
        commands, self._to_browser = os.pipe()
        self._from_browser, answers = os.pipe()

        def put_at_3_and_4():
            copies = [fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, 5) for fd in (commands, answers)]
            os.dup2(copies[0], 3)
            os.dup2(copies[1], 4)

        program = shutil.which("chromium") or "chromium-browser"
        self._process = subprocess.Popen(
            [program, *FLAGS, NO_NETWORK, f"--user-data-dir={self._home.name}"],
            env={**os.environ, "HOME": self._home.name}, preexec_fn=put_at_3_and_4, close_fds=False,
            stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        os.close(commands)
        os.close(answers)

    def close(self):
        os.close(self._to_browser)  # which asks it to exit
        try:
            self._process.wait(PATIENCE)
        finally:
            self._process.kill()
            os.close(self._from_browser)
            self._home.cleanup()

    def _receive(self):
        while b"\0" not in self._unread:
            ready = select.select([self._from_browser], [], [], PATIENCE)[0]
            data = os.read(self._from_browser, 1 << 20) if ready else b""
            if not data:
                raise RuntimeError("Chromium does not answer")
            self._unread += data
        text, self._unread = self._unread.split(b"\0", 1)
        message = json.loads(text)
        method, params = message.get("method"), message.get("params")
        if method in ("Runtime.exceptionThrown", "Page.javascriptDialogOpening"):
            self.errors.append(params)
        elif method == "Log.entryAdded" and params["entry"]["level"] == "error":
            self.errors.append(params)
        elif method == "Network.requestWillBeSent":
            self.requests.append(params["request"]["url"])
        elif method == "Page.loadEventFired":
            self._loaded = True
        return message

    def call(self, method, **params):
        self._last_id += 1
        request = {"id": self._last_id, "method": method, "params": params}
        if self._session:
            request["sessionId"] = self._session
        os.write(self._to_browser, json.dumps(request).encode() + b"\0")
        while (message := self._receive()).get("id") != self._last_id:
            pass
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def evaluate(self, expression):
        result = self.call("Runtime.evaluate", expression=expression, returnByValue=True,
                           awaitPromise=True)
        if "exceptionDetails" in result:
            raise RuntimeError(f"{expression}: {result['exceptionDetails']}")
        return result["result"].get("value")

    def settle(self):
        """Waits until the page has drawn what it was asked to."""
        self.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def resize(self, width, height, scale=1):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=scale, mobile=False)

    def prefer(self, scheme):
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])

    def open(self, path):
        self._loaded = False
        self.requests.clear()
        self.call("Page.navigate", url=Path(path).resolve().as_uri())
        while not self._loaded:
            self._receive()
        self.settle()

    def hover(self, x, y):
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)

    def click(self, x, y):
        self.hover(x, y)
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)
        self.settle()

    def press(self, *keys):
        """Each key is a character or one of KEY_CODES."""
        for key in keys:
            text = key if len(key) == 1 else "\r" if key == "Enter" else ""
            for kind in ("keyDown", "keyUp"):
                self.call("Input.dispatchKeyEvent", type=kind, key=key,
                          text=text if kind == "keyDown" else "",
                          windowsVirtualKeyCode=KEY_CODES.get(key, 0))
        self.settle()

    def screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
