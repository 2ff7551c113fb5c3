// The timeline of first reports, and playback along it.

import { ask, inTurn } from "./api.js";
import { byId, h, icon, showBars } from "./dom.js";
import { clock, dateAndTime, day, period, wallMs } from "./format.js";
import { visibleBox } from "./map.js";
import { change, filters, onChange, state } from "./state.js";

const FRAME_MS = 150;
const FRAMES = 160;
const TICK_GAP_PX = 76;
const [MINUTE_MS, HOUR_MS, DAY_MS] = [60e3, 3600e3, 86400e3];

const cursor = byId("cursor");
let range = null;
let playing = null;

export const refreshTimeline = inTurn(async () => {
  const answer = await ask("timeline", { ...filters(), bbox: state.inView ? visibleBox() : null });
  const [first, now] = [Date.parse(answer.start), Date.parse(answer.now)];
  range = { first, now, length: answer.counts.length * answer.step_s * 1000 };
  showBars(byId("bars"), answer.counts);
  showTicks(wallMs(answer.start), answer.step_s * 1000);
  const text = answer.since ? period(answer.since, answer.until) : `Up to ${dateAndTime(answer.until)}`;
  byId("period").textContent = cursor.ariaValueText = text;
  byId("zone").textContent = answer.timezone;
  showCursor();
});

function showCursor() {
  if (!range) return;
  const until = state.until ?? range.now;
  const share = (ms) => Math.max(0, (ms - range.first) / range.length);
  Object.assign(cursor, { min: range.first, max: range.first + range.length, value: until });
  byId("window").style.setProperty("--from", state.hours ? share(until - state.hours * HOUR_MS) : 0);
  byId("window").style.setProperty("--to", share(until));
  byId("latest").hidden = state.until === null;
}

function showTicks(firstMs, stepMs) {
  const least = Math.max(stepMs, (range.length * TICK_GAP_PX) / Math.max(byId("ticks").clientWidth, TICK_GAP_PX));
  const round = [1, 5, 10, 15, 30, 60, 120, 180, 360, 720].map((minutes) => minutes * MINUTE_MS);
  const gap = round.find((each) => each >= least) ?? Math.ceil(least / DAY_MS) * DAY_MS;
  const ticks = [];
  for (let ms = Math.ceil(firstMs / gap) * gap; ms < firstMs + range.length; ms += gap) {
    ticks.push(h("span", { "--at": (ms - firstMs) / range.length }, ms % DAY_MS ? clock(ms) : day(ms)));
  }
  byId("ticks").replaceChildren(...ticks);
}

/** Never so long that an event could slip through the chosen period between two frames. */
const stride = () => Math.min(range.length / FRAMES, (state.hours * HOUR_MS) / 2 || Infinity);

function goTo(ms) {
  change({ until: ms >= range.now ? null : Math.round(Math.max(ms, range.first)) });
  showCursor();
}

function setPlaying(on) {
  clearInterval(playing);
  playing = on ? setInterval(() => goTo(state.until + stride()), FRAME_MS) : null;
  byId("play").ariaLabel = on ? "Pause" : "Play";
  byId("play").replaceChildren(icon(on ? "pause" : "play"));
}

onChange(() => {
  if (state.until === null && playing) setPlaying(false);
  showCursor();
});

byId("play").onclick = () => {
  if (state.until === null) goTo(range.first);
  setPlaying(!playing);
};
byId("latest").onclick = () => {
  goTo(range.now);
  cursor.focus();
};
cursor.oninput = () => {
  setPlaying(false);
  goTo(cursor.valueAsNumber);
};
cursor.onkeydown = (press) => {
  const direction = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[press.key];
  if (!direction) return;
  press.preventDefault();
  setPlaying(false);
  goTo((state.until ?? range.now) + direction * stride());
};
