// The map: markers for the events, and the place and posts of the open one.

import { ask, inTurn } from "./api.js";
import { byId, h, icon } from "./dom.js";
import { colourOf, compact, counted, spelt, time } from "./format.js";
import { change, filters } from "./state.js";

const MAX_ZOOM = 19;
const MAX_FIT_ZOOM = 15;
const CITY_ZOOM = 12;
const ON_TOP = 10000;
const PADDING_PX = { paddingTopLeft: [44, 68], paddingBottomRight: [44, 44] };

export const map = L.map("map", {
  attributionControl: false, center: [25, 0], zoom: 2, minZoom: 1, maxZoom: MAX_ZOOM, zoomSnap: 0.25,
  maxBounds: [[-90, -360], [90, 360]], maxBoundsViscosity: 1, trackResize: false,
});
L.control.scale({ imperial: false }).addTo(map);
new ResizeObserver(() => map.invalidateSize()).observe(byId("map"));

const outline = L.layerGroup().addTo(map);
let markers = new Map();

/** `margin` is a share of the view, on each side. */
export function visibleBox(margin = 0) {
  const box = map.getBounds().pad(margin);
  const within = (degrees, most) => Math.max(-most, Math.min(most, degrees));
  const [west, east] = [box.getWest(), box.getEast()].map((side) => within(side, 720));
  const [south, north] = [box.getSouth(), box.getNorth()].map((side) => within(side, 90));
  // Where the map is wider than the world, the events belong on the copy in the middle.
  const middle = map.getCenter().lng;
  return [Math.max(west, middle - 180), south, Math.min(east, middle + 180), north].join();
}

export const toBounds = ([west, south, east, north]) => L.latLngBounds([south, west], [north, east]);

export function fit(bbox, maxZoom = MAX_FIT_ZOOM) {
  map.fitBounds(toBounds(bbox), { ...PADDING_PX, maxZoom, animate: false });
}

export const refreshMarkers = inTurn(async () => {
  const answer = await ask("markers", { ...filters(), bbox: visibleBox(0.05), zoom: map.getZoom() });
  const old = markers;
  markers = new Map();
  for (const each of answer.markers) {
    const key = JSON.stringify(each);
    markers.set(key, old.get(key) ?? (each.event ? eventMarker(each) : groupMarker(each)).addTo(map));
    old.delete(key);
  }
  for (const marker of old.values()) marker.remove();
});

export function showOutline(event, posts) {
  outline.clearLayers();
  if (!event) return;
  const style = { color: colourOf(event.category), interactive: false };
  L.circle(nearView(event), { ...style, radius: event.radius_m, weight: 1.5, fillOpacity: 0.08 }).addTo(outline);
  // Over the others, since the event's own marker may be part of a group.
  const [lat, lon] = nearView(event);
  eventMarker({ lat, lon, event }, true).setZIndexOffset(ON_TOP).addTo(outline);
  for (const post of posts) {
    L.circleMarker(nearView(post), { ...style, radius: 3, stroke: false, fillOpacity: 0.6 }).addTo(outline);
  }
}

/** Moves the map no further than it takes to show the event by itself. */
export function reveal(event) {
  map.invalidateSize();
  const extent = L.latLng(nearView(event)).toBounds(3 * event.radius_m);
  const zoom = Math.min(map.getBoundsZoom(extent), Math.max(map.getZoom(), CITY_ZOOM));
  if (zoom !== map.getZoom() || !map.getBounds().pad(-0.05).contains(extent)) {
    map.setView(extent.getCenter(), zoom, { animate: false });
  }
}

function nearView({ lat, lon }) {
  return [lat, lon + 360 * Math.round((map.getCenter().lng - lon) / 360)];
}

function eventMarker({ lat, lon, event }, chosen = false) {
  const pin = h("span.pin", { "--colour": colourOf(event.category) }, icon(event.category));
  pin.classList.toggle("ongoing", event.status === "open");
  pin.classList.toggle("unconfirmed", event.unconfirmed);
  pin.classList.toggle("chosen", chosen);
  const facts = [event.unconfirmed && "Unconfirmed", event.place, time(event.detected_at), counted(event.posts, "post")];
  const tip = () => h("div", {}, h("strong", { dir: "auto" }, event.title), facts.filter(Boolean).join(" · "));
  const size = Math.min(40, 22 + 6 * Math.log10(event.posts + 1));
  return marker(lat, lon, pin, size, tip).on("click", () => change({ event: event.id }));
}

function groupMarker({ lat, lon, count, categories, bbox }) {
  let passed = 0;
  const slices = Object.entries(categories).map(
    ([name, part]) => `${colourOf(name)} ${passed / count}turn ${(passed += part) / count}turn`);
  const ring = h("span.group", { "--slices": slices.join() }, h("b", {}, compact(count)));
  const tip = () => h("div", {}, h("strong", {}, counted(count, "event")),
    Object.entries(categories).map(([name, part]) => `${spelt(name)} ${compact(part)}`).join(" · "));
  return marker(lat, lon, ring, Math.min(42, 28 + 4 * Math.log10(count)), tip).on("click", () => {
    fit(bbox, MAX_ZOOM);
    // Events on one spot never come apart, so the list shows them.
    if (map.getZoom() === MAX_ZOOM) change({ inView: true, event: "" });
  });
}

// Leaflet takes a string as HTML, so it is only ever given elements.
// The list is the keyboard's way to an event: hundreds of markers would bury the other controls.
function marker(lat, lon, element, size, tip) {
  const look = L.divIcon({ html: element, className: "", iconSize: [size, size] });
  return L.marker([lat, lon], { icon: look, keyboard: false, riseOnHover: true })
    .bindTooltip(tip, { direction: "top", offset: [0, -size / 2], opacity: 1 });
}
