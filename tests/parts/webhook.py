"""A service that takes Apprise's JSON messages, on a free loopback port."""

import asyncio
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.test_utils import TestServer


class Webhook:
    """Set `status` to refuse messages, and clear `answering` to leave them unanswered."""

    def __init__(self):
        self.url = None
        self.messages, self.attempts, self.status = [], 0, 200
        self.answering = asyncio.Event()
        self.answering.set()

    @property
    def titles(self):
        return [message["title"].removeprefix("paperpace: ") for message in self.messages]

    async def take(self, request):
        self.attempts += 1
        if (status := self.status) == 200:
            self.messages.append(await request.json())
        await self.answering.wait()
        return web.Response(status=status)


@asynccontextmanager
async def webhook():
    hook, application = Webhook(), web.Application()
    application.add_routes([web.post("/hunter2", hook.take)])
    async with TestServer(application) as server:
        hook.url = f"json://127.0.0.1:{server.port}/hunter2"
        try:
            yield hook
        finally:
            hook.answering.set()
