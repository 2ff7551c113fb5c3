// What lies behind the events: a graticule and towns, or a base map; and a savepoint's cells.

import { ask, inTurn } from "./api.js";
import { byId, h } from "./dom.js";
import { dateAndTime, distance, number, spelt } from "./format.js";
import { map, toBounds, visibleBox } from "./map.js";

const LINE_GAP_PX = 130;
const LETTER_PX = 7;
const LABEL_GAP_PX = { x: 26, y: 36 };
/** Kept clear for the degrees. */
const EDGE_PX = { x: 48, y: 38 };
const LARGE_TOWN_KM = 2.5;
/** The zoom from which each size of cell is large enough to see. */
const CELL_ZOOMS = [["spot", 14], ["block", 11], ["district", 0]];

map.createPane("cells").style.zIndex = 300;
map.createPane("backdrop").style.zIndex = 350;
const inBackdrop = { pane: "backdrop", interactive: false, keyboard: false };
const cellCanvas = L.canvas({ pane: "cells" });
const [graticule, towns, cells] = [0, 1, 2].map(() => L.layerGroup().addTo(map));
let tiles = null;

const isOn = (id) => byId(id).ariaPressed === "true";

export function offerLayers({ base_map, has_cells }) {
  byId("cells").hidden = !has_cells;
  if (tiles) return;
  // OpenStreetMap's servers ask for a referrer.
  tiles = L.tileLayer(base_map.tiles, { maxZoom: map.getMaxZoom(), referrerPolicy: "origin" });
  tiles.credit = base_map.credit;
  tiles.on("tileerror", () => (byId("credit").textContent = "The base map cannot be loaded"));
  tiles.on("tileload", () => (byId("credit").textContent = tiles.credit));
  setBaseMap(localStorage.getItem("base-map") === base_map.tiles);
  byId("base-map").onclick = () => {
    localStorage.setItem("base-map", isOn("base-map") ? "" : base_map.tiles);
    setBaseMap(!isOn("base-map"));
  };
}

export const refreshBackdrop = inTurn(() => Promise.all([drawGraticule(), drawTowns(), drawCells()]));

// Tiles cover the graticule and the towns, which so remain wherever a tile fails.
function setBaseMap(on) {
  byId("base-map").ariaPressed = on;
  byId("credit").textContent = on ? tiles.credit : "Towns: GeoNames";
  if (on) tiles.addTo(map);
  else tiles.remove();
  map.getPane("backdrop").style.zIndex = on ? 100 : 350;
}

function drawGraticule() {
  graticule.clearLayers();
  const [view, wide] = [map.getBounds(), map.getBounds().pad(1)];
  const { x: width, y: height } = map.getSize();
  const line = (...ends) => L.polyline(ends, { ...inBackdrop, className: "graticule" }).addTo(graticule);
  for (const [lon, text] of lines(view.getWest(), view.getEast(), width, "WE")) {
    line([wide.getSouth(), lon], [wide.getNorth(), lon]);
    label([view.getSouth(), lon], h("span.meridian", {}, text)).addTo(graticule);
  }
  for (const [lat, text] of lines(view.getSouth(), view.getNorth(), height, "SN")) {
    line([lat, wide.getWest()], [lat, wide.getEast()]);
    label([lat, view.getEast()], h("span.parallel", {}, text)).addTo(graticule);
  }
}

/** Round numbers of degrees between two edges of the view, with their names. */
function* lines(from, to, pixels, hemispheres) {
  const least = ((to - from) * LINE_GAP_PX) / pixels;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = least > 10 ? 30 : power * [1, 2, 5, 10].find((each) => each * power >= least);
  for (let n = Math.ceil(from / step); n * step < to; n++) {
    const degrees = Number(L.Util.wrapNum(n * step, [-180, 180], true).toFixed(6));
    yield [n * step, `${Math.abs(degrees)}°${degrees % 180 ? hemispheres[Number(degrees > 0)] : ""}`];
  }
}

async function drawTowns() {
  const answer = await ask("towns", { bbox: visibleBox(0.1) });
  towns.clearLayers();
  // One path of lines with no length, since thousands of circles would be slow.
  const dots = answer.dots.map((place) => [place, place]);
  L.polyline(dots, { ...inBackdrop, className: "settled", noClip: true, smoothFactor: 0 }).addTo(towns);
  const named = [];
  const { x: width, y: height } = map.getSize();
  for (const { name, lat, lon, radius_km } of answer.towns) {
    L.circle([lat, lon], { ...inBackdrop, radius: 1000 * radius_km, className: "built-up" }).addTo(towns);
    const { x, y } = map.latLngToContainerPoint([lat, lon]);
    const half = (name.length * LETTER_PX) / 2;
    const crowds = (other) =>
      Math.abs(other.x - x) < other.half + half + LABEL_GAP_PX.x && Math.abs(other.y - y) < LABEL_GAP_PX.y;
    const fits = x > half && x + half < width - EDGE_PX.x && y > 0 && y < height - EDGE_PX.y;
    if (!fits || named.some(crowds)) continue;
    named.push({ x, y, half });
    label([lat, lon], h(radius_km >= LARGE_TOWN_KM ? "span.town.large" : "span.town", {}, name)).addTo(towns);
  }
}

function label(place, element) {
  element.ariaHidden = true;
  return L.marker(place, { ...inBackdrop, icon: L.divIcon({ html: element, className: "", iconSize: [0, 0] }) });
}

async function drawCells() {
  const [size] = CELL_ZOOMS.find(([, zoom]) => map.getZoom() >= zoom);
  const answer = isOn("cells") && (await ask("cells", { bbox: visibleBox(0.2), size }));
  cells.clearLayers();
  byId("legend").hidden = !answer;
  if (!answer) return;
  const color = getComputedStyle(document.body).getPropertyValue("--cell");
  for (const cell of answer.cells) {
    const fillOpacity = 0.03 + 0.67 * Math.sqrt(cell.baseline / answer.highest || 0);
    L.rectangle(toBounds(cell.bbox), { renderer: cellCanvas, color, weight: 0.5, opacity: 0.3, fillOpacity })
      .bindTooltip(() => cellTip(cell), { sticky: true, opacity: 1 })
      .addTo(cells);
  }
  const part = answer.total > answer.cells.length ? ` (busiest ${number(answer.cells.length)})` : "";
  byId("legend-title").textContent = answer.total ? `Usual visits per ${size}${part}` : "No cells here";
  byId("legend-top").textContent = number(answer.highest);
}

function cellTip(cell) {
  return h("div", {},
    h("strong", {}, `${spelt(cell.size)} of ${distance(cell.side_m)}, ${dateAndTime(cell.time)} UTC`),
    `${number(cell.recent)} recent · ${number(cell.baseline)} usual · threshold ${number(cell.threshold)}`,
  );
}

byId("cells").onclick = () => {
  byId("cells").ariaPressed = !isOn("cells");
  refreshBackdrop();
};
