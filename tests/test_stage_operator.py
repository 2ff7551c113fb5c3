"""The keyed operator on a timeline, against a stand-in for Flink that shows the state left behind."""

from collections import Counter
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from quadwatch.models.stage import Output
from quadwatch.operators import stage as stage_module
from quadwatch.operators.layout import with_time
from quadwatch.operators.stage import CollectAndRunStage, RunStage
from quadwatch.operators.tickets import deposit, redeem

END_OF_INPUT = 2**63 - 1
QUIET_MS = 10


class Sum:
    """Adds up its messages, and ends when none has come for a while."""

    name, state_type, message_type = "sum", list[int], int

    def start(self, key):
        return []

    def process(self, state, messages, now_ms):
        state += messages
        wake_ms = now_ms + QUIET_MS if messages else None
        return Output([("next", sum(state))], counts=Counter(calls=1), wake_ms=wake_ms, finished=not messages)


class Slot:
    """Like Beam's cache, it holds objects, which go through their coder only in a restart."""

    def __init__(self, coder):
        self.coder, self.held = coder.get_impl(), []

    def get(self):
        return self.held

    def value(self):
        return next(iter(self.held), None)

    def update(self, value):
        self.held = value if isinstance(value, list) else [value]

    def add(self, value):
        self.held = [*self.held, value]

    def clear(self):
        self.held = []

    def restore(self):
        self.held = list(self.coder.decode_all(self.coder.encode_all(self.held)))


class OneKey:
    """Runtime context, timer service and function context in one."""

    def __init__(self, kind=CollectAndRunStage):
        self.slots, self.timers, self.watermark, self.kind = {}, set(), -1, kind
        self.register_event_time_timer, self.delete_event_time_timer = self.timers.add, self.timers.discard
        self._keyed_state_backend = self
        self.restart()

    def restart(self):
        for slot in self.slots.values():
            slot.restore()
        self.operator = self.kind("sum", None, lambda output, now_ms: [(now_ms, output.messages[0][1])])
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(stage_module, "load_pipeline", lambda _: SimpleNamespace(stages=[Sum()]))
            self.operator.open(self)

    def get_value_state(self, name, coder):
        return self.slots.setdefault(name, Slot(coder))

    get_list_state = get_value_state

    def get_metrics_group(self):
        return None

    def timer_service(self):
        return self

    def current_watermark(self):
        return self.watermark

    def get_current_key(self):
        return "key"

    def send(self, stamp_ms, *messages):
        sent = self.operator.process_element(with_time(messages, stamp_ms), self) or []
        return [each for each in sent if isinstance(each[0], int)]

    def advance(self, watermark):
        """As PyFlink does it: all due timers leave the queue before the first of them is handled."""
        self.watermark, sent = watermark, []
        while due := sorted(timer for timer in self.timers if timer <= watermark):
            self.timers.difference_update(due)
            sent += [each for timer in due for each in self.operator.on_timer(timer, self)]
        return [each for each in sent if isinstance(each[0], int)]

    def is_empty(self):
        return not self.timers and not any(slot.held for slot in self.slots.values())


def test_messages_wait_for_the_watermark_and_those_of_one_stamp_come_together():
    key = OneKey()
    key.send(5, 10)
    key.send(3, 1)
    key.send(3, 2)
    assert key.advance(2) == []
    assert key.advance(3) == [(3, 3)]
    assert key.advance(5) == [(5, 13)]


def test_a_wake_between_two_stamps_comes_in_its_turn():
    key = OneKey()
    key.send(1, 1)
    key.send(100, 5)
    assert key.advance(END_OF_INPUT) == [(1, 1), (11, 1), (100, 5), (110, 5)]


def test_a_new_wake_replaces_the_old_timer():
    key = OneKey()
    for stamp in range(1, 50):
        key.send(stamp, 1)
        key.advance(stamp)
    assert key.timers == {49 + QUIET_MS}


def test_a_finished_key_holds_no_state_and_no_timer():
    key = OneKey()
    key.send(1, 1)
    key.advance(10)
    assert not key.is_empty()
    key.advance(11)
    assert key.is_empty()


@given(st.lists(st.tuples(st.integers(1, 25), st.integers(0, 25), st.booleans())))
def test_how_the_watermark_moves_and_restarts_change_nothing(timeline):
    stepwise, at_once, sent = OneKey(), OneKey(), []
    for ahead, advance, restarts in timeline:
        stamp = stepwise.watermark + ahead
        stepwise.send(stamp, ahead)
        at_once.send(stamp, ahead)
        sent += stepwise.advance(stepwise.watermark + advance)
        if restarts:
            stepwise.restart()
    assert sent + stepwise.advance(END_OF_INPUT) == at_once.advance(END_OF_INPUT)
    assert stepwise.is_empty()
    assert at_once.is_empty()


@given(st.lists(st.tuples(st.integers(1, 25), st.integers(0, 40), st.booleans())))
def test_letters_from_one_sender_need_no_inbox(timeline):
    direct, collecting, sent, stamp = OneKey(RunStage), OneKey(), [], 0
    for gap, lag, restarts in timeline:
        stamp += gap
        collecting.send(stamp, gap)
        sent += direct.send(stamp, gap) + direct.advance(max(direct.watermark, stamp - lag))
        if restarts:
            direct.restart()
    assert sent + direct.advance(END_OF_INPUT) == collecting.advance(END_OF_INPUT)
    assert direct.is_empty()


@pytest.mark.parametrize("kind", [RunStage, CollectAndRunStage])
def test_a_ticket_is_redeemed_at_once_and_never_stored(kind):
    key, letter = OneKey(kind), with_time([1] * 10_000, 5)
    ticket = deposit(letter)
    assert len(letter) / 100 < len(ticket) < len(letter) / 10
    sent = list(key.operator.process_element(ticket, key) or [])
    with pytest.raises(KeyError):
        redeem(ticket)
    key.restart()
    assert (5, 10_000) in sent + key.advance(5)
