"""Debian's Firefox, by WebDriver BiDi. Playwright needs commands that this build lacks."""

import asyncio
import json
import os
import signal
from asyncio.subprocess import DEVNULL
from contextlib import asynccontextmanager
from itertools import count

import aiohttp

from parts.machine import program, until

# With no names to look up and no proxy, it can reach nothing in the background.
_OFFLINE = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


class Firefox:
    def __init__(self, socket):
        self._socket, self._ids = socket, count()
        self.context, self.errors = None, []

    async def send(self, method, **params):
        number = next(self._ids)
        await self._socket.send_json({"id": number, "method": method, "params": params})
        while (message := await self._socket.receive_json()).get("id") != number:
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    async def visit(self, url, width):
        size = {"width": width, "height": 900}
        await self.send("browsingContext.setViewport", context=self.context, viewport=size)
        await self.send("browsingContext.navigate", context=self.context, url=url, wait="complete")

    async def evaluate(self, expression):
        reply = await self.send(
            "script.evaluate",
            expression=f"JSON.stringify(({expression}) ?? null)",
            target={"context": self.context},
            awaitPromise=False,
        )
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])

    async def drag(self, selector, first=0.5, last=0.5):
        """Between two shares of the way across an element. By default that is a click."""
        element = f"document.querySelector({json.dumps(selector)})"
        await self.evaluate(f"{element}.scrollIntoView({{block: 'center'}})")
        box = await self.evaluate(f"{element}.getBoundingClientRect()")
        y = round(box["y"] + box["height"] / 2)
        start, end = (
            {"type": "pointerMove", "x": round(box["x"] + share * box["width"]), "y": y}
            for share in (first, last)
        )
        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        mouse = {"type": "pointer", "id": "mouse", "actions": [start, down, end, up]}
        await self.send("input.performActions", context=self.context, actions=[mouse])


@asynccontextmanager
async def firefox(profile):
    """Fails the test on any error in a page's console."""
    profile.mkdir()
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in _OFFLINE.items())
    (profile / "user.js").write_text("".join(lines))
    process = await asyncio.create_subprocess_exec(
        *(program("firefox-esr"), "--headless", "--no-remote", "--profile", profile),
        *("--remote-debugging-port", "0"),
        stdout=DEVNULL,
        stderr=DEVNULL,
        env=os.environ | {"HOME": str(profile)},
        start_new_session=True,
    )
    try:
        server = profile / "WebDriverBiDiServer.json"
        port = json.loads(await until(lambda: server.exists() and server.read_text()))["ws_port"]
        async with (
            aiohttp.ClientSession() as client,
            client.ws_connect(f"ws://127.0.0.1:{port}/session", max_msg_size=0) as socket,
        ):
            browser = Firefox(socket)
            await browser.send("session.new", capabilities={})
            await browser.send("session.subscribe", events=["log.entryAdded"])
            browser.context = (await browser.send("browsingContext.create", type="tab"))["context"]
            yield browser
        assert browser.errors == []
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
