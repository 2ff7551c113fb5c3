"""The sender: follows a run, and tells each receiver of the events that it watches for."""

import asyncio
import math
import sqlite3
import sys
import time
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

import aiohttp
import msgspec

from ..formats.alerts.messages import Message, alert_record, headline, request
from ..formats.alerts.outbox import Outbox
from ..formats.alerts.rules import Receiver, Rules, RulesFile
from ..formats.alerts.store import store_position
from ..formats.alerts.stories import Stories
from ..formats.feed import Feed, Page, read_all
from ..models.errors import InputError, JobError

POLL_S = 0.25
REQUEST_TIMEOUT_S = 15

_REFUSALS_OF_ONE_MESSAGE = (400, 413, 422)
"""These may be about the message and not the receiver, so later messages do not wait for it."""


class Failure(NamedTuple):
    cause: str
    aside: bool = False
    asked_wait_s: float = 0.0


class Sender:
    def __init__(
        self, store: sqlite3.Connection, rules: RulesFile, feed: Feed, source: str, include_old: bool
    ) -> None:
        self._store, self._file, self._feed, self._source = store, rules, feed, source
        self._include_old = include_old
        self._outbox = Outbox(store)
        self._stories = Stories(store, self._outbox)
        self._deliveries: dict[str, asyncio.Task[None]] = {}
        self._has_read, self._feed_error = False, ""
        self._lost = 0

    async def run(self, once: bool) -> None:
        """Ends only for a finished run or with `once`, when all that the caps allow has been delivered."""
        _describe(self._file.rules)
        say(f"Following {self._feed.name}")
        with self._store:
            self._outbox.retry_now()
        while True:
            self._reload()
            page = await self._read(once)
            self._take(page)
            self._start_deliveries()
            if page:
                continue
            if (once or not self._feed.live) and not self._is_sending():
                break
            await asyncio.sleep(POLL_S)
        for receiver, count in self._outbox.waiting().items():
            say(f"{receiver}: {count:,} alerts still wait. Run this command again later")
        if self._lost:
            raise JobError(f"{self._lost:,} alerts could not be delivered")

    def _reload(self) -> None:
        try:
            if self._file.reload():
                say("Reloaded the rules")
                _describe(self._file.rules)
                with self._store:
                    self._outbox.retry_now()
        except InputError as error:
            say(f"The old rules stay in force: {error}")

    async def _read(self, once: bool) -> Page:
        """A feed that has worked may recover, and meanwhile there are alerts to deliver."""
        try:
            page = await asyncio.to_thread(self._feed.read)
        except InputError as error:
            if once or not (self._has_read and self._feed.live):
                raise
            if str(error) != self._feed_error:
                say(f"No new alerts until this is mended: {error}")
            self._feed_error = str(error)
            return Page()
        self._has_read, self._feed_error = True, ""
        return page

    def _take(self, page: Page) -> None:
        rules, now_s = self._file.rules, time.time()
        if self._include_old:
            rules = replace(rules, max_age_s=math.inf)
        with self._store:
            for update in page.updates:
                self._stories.take(update, rules, now_s)
            if page:
                store_position(self._store, self._source, self._feed.position())
            self._stories.forget_old(now_s)
            lost = self._outbox.give_up(now_s - rules.give_up_s)
        for problem in page.problems:
            say(f"Skipped: {problem}")
        for receiver, alert in lost:
            say(f"{receiver}: GAVE UP on event {alert.event.id}: {headline(alert)}")
        self._lost += len(lost)
        if not page and (old := self._stories.passed_over):
            say(f"No alert for {len(old):,} events with updates over {rules.max_age_s / 60:g} minutes old")
            old.clear()

    def _start_deliveries(self) -> None:
        """A task for each receiver, so that a dead one holds up no other."""
        for name in self._file.rules.receivers:
            if (task := self._deliveries.get(name)) is None or task.done():
                if task:
                    task.result()
                self._deliveries[name] = asyncio.create_task(self._deliver(name))

    def _is_sending(self) -> bool:
        return any(self._outbox.is_sending(each, time.time()) for each in self._file.rules.receivers.values())

    async def _deliver(self, name: str) -> None:
        """Until nothing is due. A message is stored before it is sent, and removed once it is accepted."""
        while receiver := self._file.rules.receivers.get(name):
            with self._store:
                attempt = self._outbox.next_attempt(receiver, time.time())
            if attempt is None:
                return
            message = attempt.message
            failure = await post(message, receiver)
            with self._store:
                if failure:
                    wait_s = self._outbox.postpone(attempt, time.time(), failure.aside, failure.asked_wait_s)
                    say(f"{name}: {failure.cause}. Trying {message.id} again in {wait_s:.0f} s")
                    continue
                self._outbox.remove(attempt.number)
            for alert in message.alerts:
                say(f"{name}: sent {alert.id}: {headline(alert)} (event {alert.event.id})")
            if message.cap_reached:
                say(f"{name}: at its cap of {receiver.max_per_hour} an hour, so further alerts are held back")


async def post(message: Message, receiver: Receiver) -> Failure | None:
    """A cause never quotes the URL, which may be a secret."""
    body, headers = request(message, receiver, time.time())
    timeout = aiohttp.ClientTimeout(REQUEST_TIMEOUT_S)
    try:
        # A proxy would be able to read plain HTTP, and cannot reach this machine's loopback.
        async with (
            aiohttp.ClientSession(timeout=timeout, trust_env=receiver.url.startswith("https:")) as session,
            session.post(receiver.url, data=body, headers=headers, allow_redirects=False) as response,
        ):
            if 200 <= response.status < 300:
                return None
            asked = response.headers.get("retry-after", "")
            aside = response.status in _REFUSALS_OF_ONE_MESSAGE
            return Failure(f"HTTP {response.status}", aside, float(asked) if asked.isdecimal() else 0.0)
    except TimeoutError:
        return Failure(f"no answer in {REQUEST_TIMEOUT_S} s")
    except aiohttp.ClientConnectorError as error:
        return Failure(f"cannot connect ({error.os_error})")
    except (aiohttp.ClientError, ValueError) as error:
        return Failure(f"the request failed ({type(error).__name__})")


def show_alerts(store: sqlite3.Connection, rules: Rules, feed: Feed) -> None:
    """Prints the alerts that all of the feed would raise, whatever their age, and sends nothing."""
    _describe(rules)
    stories, rules = Stories(store, Outbox(store)), replace(rules, max_age_s=math.inf)
    for update in read_all(feed):
        for receiver, alert in stories.take(update, rules, 0):
            sys.stdout.buffer.write(
                msgspec.json.encode({"receiver": receiver, **alert_record(alert)}) + b"\n"
            )


def say(line: str) -> None:
    print(f"{datetime.now():%Y-%m-%d %H:%M:%S} {line}", file=sys.stderr, flush=True)


def _describe(rules: Rules) -> None:
    for name, area in rules.areas.items():
        say(f"Watching {name}: {area}")
