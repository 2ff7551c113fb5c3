// The state of the feed: the pill in the header, and the banner.

import { byId, setText } from "./dom.js";
import { counted, duration, number } from "./format.js";

/** For each state: the pill, its tone, and the banner. */
const STATES = {
  finished: ["Finished run", ""],
  live: ["Live", "good"],
  no_updates: ["Quiet", "", ({ for_s }) =>
    `No updates for ${duration(for_s)}. Perhaps nothing has happened: this server cannot see the whole feed.`],
  no_posts: ["Silent", "warn", ({ for_s }) =>
    `The feed has gone silent: no posts for at least ${duration(for_s)}. Events may be going unseen.`],
  job_stalled: ["Silent", "warn", ({ for_s }) =>
    `The feed has gone silent: the detection job has made no progress for ${duration(for_s)}.`],
  broker_down: ["Silent", "warn", ({ for_s }) =>
    `The feed has gone silent: Kafka has not answered for ${duration(for_s)}.`],
  unreadable: ["Silent", "warn", ({ error }) => `The feed cannot be read: ${error}`],
};

export function showStatus(status) {
  const [name, tone, explain] = STATES[status.feed.state];
  show(name, tone, explain?.(status.feed) ?? "");
  setText(byId("source"), status.feed.source);
  setText(byId("withheld"), [
    status.private && `${counted(status.private, "private occasion")} not shown.`,
    status.forgotten && `The oldest ${number(status.forgotten)} events are no longer held.`,
    status.feed.skipped && `${counted(status.feed.skipped, "unreadable record")} skipped.`,
  ].filter(Boolean).join(" "));
}

export function showFailure(error) {
  if (error.status === 400) show("Error", "warn", `This view cannot be shown: ${error.message}. Change the filters.`);
  else show("Offline", "warn", `The page is not being updated: ${error.message}.`);
}

function show(name, tone, message) {
  setText(byId("feed"), name);
  byId("feed").className = `pill ${tone}`;
  setText(byId("banner"), message);
  byId("banner").className = tone;
  document.title = tone === "warn" ? `${name} · Quadwatch` : "Quadwatch";
}
