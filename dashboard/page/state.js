// What the reader has chosen. It lives in the address, so a view can be bookmarked and Back works.

const DEFAULTS = { q: "", hours: "", category: "", min_confidence: "", sort: "newest", event: "" };
const listeners = [];

/** `until` is a moment of playback in milliseconds, or null to follow the newest. */
export const state = { ...DEFAULTS, ...fromAddress(), until: null, inView: false };

export const onChange = (listener) => listeners.push(listener);

export function change(changes) {
  const address = addressWith(changes);
  const isNewPage = (changes.event ?? state.event) !== state.event;
  if (address !== addressWith({})) history[isNewPage ? "pushState" : "replaceState"](null, "", address);
  apply(changes);
}

function apply(changes) {
  const names = Object.keys(changes).filter((name) => changes[name] !== state[name]);
  Object.assign(state, changes);
  if (names.length) for (const listener of listeners) listener(names);
}

export function addressWith(changes) {
  const chosen = Object.keys(DEFAULTS).map((name) => [name, changes[name] ?? state[name]]);
  return `#${new URLSearchParams(chosen.filter(([name, value]) => value !== DEFAULTS[name]))}`;
}

export function filters() {
  const { q, hours, category, min_confidence, until } = state;
  return { q, hours, category, min_confidence, until: until && new Date(until).toISOString() };
}

function fromAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(Object.entries(DEFAULTS).map(([name, value]) => [name, given.get(name) ?? value]));
}

addEventListener("hashchange", () => apply(fromAddress()));
