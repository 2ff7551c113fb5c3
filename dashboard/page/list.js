// The filters, and the list of events.

import { ask, inTurn } from "./api.js";
import { byId, h, icon, setText, showItems } from "./dom.js";
import { colourOf, compact, counted, dayAndTime, number, percent, spelt } from "./format.js";
import { visibleBox } from "./map.js";
import { addressWith, change, filters, onChange, state } from "./state.js";

const PAGE = 50;
const MAX_LISTED = 1000;
const NO_FILTERS = { q: "", hours: "", category: "", min_confidence: "", inView: false, until: null };

const form = byId("filters");
let limit = PAGE;
let known = [];

export function setCategories(counts) {
  known = Object.keys(counts);
}

export const refreshList = inTurn(async () => {
  const bbox = state.inView ? visibleBox() : null;
  const { total, events, categories } = await ask("events", { ...filters(), bbox, sort: state.sort, limit });
  const filtered = Object.entries(NO_FILTERS).some(([name, value]) => state[name] !== value);
  setText(byId("total"), counted(total, "event"));
  byId("clear").hidden = !filtered;
  byId("more").hidden = total <= limit || limit >= MAX_LISTED;
  byId("nothing").hidden = total > 0 && (total <= limit || limit < MAX_LISTED);
  byId("nothing").textContent = total
    ? `These are the first ${number(limit)}. Use the filters to reach the others.`
    : filtered ? "No event matches these filters." : "No events have been reported.";
  showItems(byId("list"), events, (event) => event.id, listItem);
  const names = [...new Set([...known, ...chosenCategories()])].sort();
  const chips = names.map((name) => [name, Object.hasOwn(categories, name) ? categories[name] : 0]);
  showItems(byId("categories"), chips, ([name]) => name, chip);
  showChoices();
});

export const categoryBadge = (category) => h("span.badge", { "--colour": colourOf(category) }, icon(category));

export function tags(event) {
  return [
    event.status === "open" && h("span.tag.good", {}, "Ongoing"),
    event.unconfirmed && h("span.tag.warn", { title: "Only a trusted account speaks of it" }, "Unconfirmed"),
    event.label && h("span.tag", {}, event.label === "no_event" ? "Marked wrong" : "Marked right"),
  ].filter(Boolean);
}

export function focusOnListed(id) {
  const item = [...byId("list").children].find((node) => node.dataset.key === id);
  (item?.firstChild ?? byId("map")).focus();
}

function listItem(event) {
  return h("li", {}, h("a", { href: addressWith({ event: event.id }) },
    categoryBadge(event.category),
    h("span.title", { dir: "auto" }, event.title),
    h("span.meta", {}, h("bdi", {}, event.place), h("time", { title: "First reported" }, dayAndTime(event.detected_at))),
    h("span.meta", {},
      h("span", {}, `${spelt(event.category)} · ${counted(event.posts, "post")}`), tags(event),
      h("span.sure", { title: "Confidence", "--share": event.confidence }, h("i"), percent(event.confidence)),
    ),
  ));
}

function chip([name, count]) {
  const toggle = () => {
    const chosen = new Set(chosenCategories());
    if (!chosen.delete(name)) chosen.add(name);
    change({ category: [...chosen].join(",") });
  };
  const attributes = { type: "button", "--colour": colourOf(name), onclick: toggle };
  return h("button.chip", attributes, icon(name), spelt(name), " ", h("small", {}, compact(count)));
}

const chosenCategories = () => state.category.split(",").filter(Boolean);

function showChoices() {
  if (byId("words").value !== state.q) byId("words").value = state.q;
  for (const radio of form.elements.hours) radio.checked = radio.value === state.hours;
  const least = state.min_confidence ? `≥ ${percent(state.min_confidence)}` : "any";
  byId("confidence").value = state.min_confidence || 0;
  byId("confidence").ariaValueText = byId("confidence-value").textContent = least;
  byId("in-view").checked = state.inView;
  byId("sort").value = state.sort;
  for (const node of byId("categories").children) node.ariaPressed = chosenCategories().includes(node.dataset.key);
  for (const { firstChild: link, dataset } of byId("list").children) {
    link.href = addressWith({ event: dataset.key });
    link.ariaCurrent = dataset.key === state.event ? "true" : null;
  }
}

onChange((names) => {
  if (names.every((name) => name !== "event" && name !== "until")) {
    limit = PAGE;
    byId("list").parentNode.scrollTop = 0;
  }
  showChoices();
});

form.onsubmit = (submit) => submit.preventDefault();
form.oninput = () => change({
  q: byId("words").value,
  hours: form.elements.hours.value,
  min_confidence: byId("confidence").valueAsNumber ? byId("confidence").value : "",
  inView: byId("in-view").checked,
});
byId("sort").onchange = () => change({ sort: byId("sort").value });
byId("clear").onclick = () => {
  change(NO_FILTERS);
  byId("sort").focus();
};
byId("more").onclick = async () => {
  const shown = byId("list").children.length;
  limit = Math.min(2 * limit, MAX_LISTED);
  await refreshList();
  byId("list").children[shown]?.firstChild.focus();
};
byId("list").onkeydown = (press) => {
  const sibling = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[press.key];
  if (!sibling) return;
  press.preventDefault();
  press.target.closest("li")[sibling]?.firstChild.focus();
};
