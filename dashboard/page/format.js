// Numbers, times and colours. Every time from the API carries its place's offset, and is shown in it.

const COLOURS = new Map(Object.entries({
  fire: "#dc3d1e", accident: "#c92a5c", outage: "#b26a00", transport: "#0b7f91", weather: "#1f6fe0",
  protest: "#8a5a2b", crowd: "#b33bb0", concert: "#7048e0", sport: "#23884a", conference: "#4c5fb8",
  police: "#2b3f8c", other: "#68748a",
}));
const inUtc = (options) => new Intl.DateTimeFormat("en-GB", { ...options, timeZone: "UTC" });
const CLOCK = inUtc({ hour: "2-digit", minute: "2-digit" });
const DAY = inUtc({ day: "numeric", month: "short" });
const DATE = inUtc({ weekday: "short", day: "numeric", month: "short", year: "numeric" });

/** A category of the user's own gets a colour from its name. */
export function colourOf(category) {
  const hue = [...category].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 360, 0);
  return COLOURS.get(category) ?? `oklch(0.55 0.14 ${hue})`;
}

/** What the clocks there showed, as milliseconds that read the same in UTC. */
export const wallMs = (iso) => Date.parse(iso.replace(/(Z|[+-]\d\d:\d\d)$/, "Z"));
export const clock = (ms) => CLOCK.format(ms);
export const day = (ms) => DAY.format(ms);
export const time = (iso) => clock(wallMs(iso));
export const dayAndTime = (iso) => `${day(wallMs(iso))}, ${time(iso)}`;
export const dateAndTime = (iso) => `${DATE.format(wallMs(iso)).replace(",", "")}, ${time(iso)}`;
export const timeAfter = (iso, first) => (iso.slice(0, 10) === first.slice(0, 10) ? time(iso) : dayAndTime(iso));
export const period = (from, to) => `${dateAndTime(from)} – ${timeAfter(to, from)}`;

export const number = (value) =>
  value?.toLocaleString("en", { maximumFractionDigits: value >= 100 ? 0 : value >= 10 ? 1 : value >= 0.1 ? 2 : 3 }) ?? "–";
export const compact = (value) => value.toLocaleString("en", { notation: "compact" });
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(100 * share)}%`;
export const distance = (metres) => (metres < 1000 ? `${Math.round(metres)} m` : `${number(metres / 1000)} km`);
export const spelt = (name) => name.replaceAll("_", " ").replace(/^./, (letter) => letter.toUpperCase());

export function duration(seconds) {
  const [unit, length] = [["day", 86400], ["hour", 3600], ["minute", 60]].find(([, s]) => seconds >= 2 * s) ??
    ["second", 1];
  return counted(Math.floor(seconds / length), unit);
}
