// Ties the parts together, and keeps them up to date.

import { ApiError, ask } from "./api.js";
import { offerLayers, refreshBackdrop } from "./backdrop.js";
import { byId } from "./dom.js";
import { refreshEvent } from "./event.js";
import { refreshList, setCategories } from "./list.js";
import { fit, map, refreshMarkers } from "./map.js";
import { change, onChange, state } from "./state.js";
import { showFailure, showStatus } from "./status.js";
import { refreshTimeline } from "./timeline.js";

const POLL_MS = 1000;
/** "The last hour" moves on even when nothing is reported. */
const STALE_MS = 30000;

let shown = null;
let extent = null;

const refreshFiltered = () => Promise.all([refreshList(), refreshMarkers(), refreshTimeline()]);

async function poll() {
  const status = await ask("status");
  if (status.bbox && !extent) fit(status.bbox);
  extent = status.bbox;
  offerLayers(status);
  setCategories(status.categories);
  if (status.version !== shown?.version || Date.now() - shown.at > STALE_MS) {
    await Promise.all([refreshFiltered(), refreshEvent(), shown ?? refreshBackdrop()]);
    shown = { version: status.version, at: Date.now() };
  }
  showStatus(status);
}

async function keepPolling() {
  for (;;) {
    await poll().catch(fail);
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

/** The next poll then asks for everything again. */
function fail(error) {
  shown = null;
  if (!(error instanceof ApiError)) reportError(error);
  if (error.status !== 401) showFailure(error);
  else if (!byId("sign-in").open) byId("sign-in").showModal();
}

function setTheme(dark) {
  document.documentElement.style.colorScheme = dark ? "dark" : "light";
  document.documentElement.classList.toggle("dark", dark);
  byId("theme").ariaPressed = dark;
}

addEventListener("unhandledrejection", (rejection) => {
  rejection.preventDefault();
  fail(rejection.reason);
});

onChange((names) => {
  if (names.includes("event")) refreshEvent();
  if (names.some((name) => name !== "event")) refreshFiltered();
});

map.on("moveend", () => {
  refreshBackdrop();
  (state.inView ? refreshFiltered : refreshMarkers)();
});

addEventListener("keydown", (press) => {
  if (byId("sign-in").open || press.target === byId("words")) return;
  if (press.key === "Escape") change({ event: "" });
  if (press.key === "/") {
    press.preventDefault();
    byId("words").focus();
  }
});

byId("fit").onclick = () => extent && fit(extent);

byId("sign-in").onsubmit = async (submit) => {
  submit.preventDefault();
  try {
    await ask("session", {}, { method: "POST", headers: { Authorization: `Bearer ${byId("token").value.trim()}` } });
    location.reload();
  } catch (error) {
    byId("sign-in-error").textContent = error.status === 401 ? "That is not the token." : error.message;
  }
};

const system = matchMedia("(prefers-color-scheme: dark)");
system.onchange = () => setTheme(localStorage.getItem("dark")?.startsWith("true") ?? system.matches);
system.onchange();
byId("theme").onclick = () => {
  localStorage.setItem("dark", byId("theme").ariaPressed !== "true");
  system.onchange();
};

keepPolling();
