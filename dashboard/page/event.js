// The page of one event: its facts, checks, photos and posts, and marking it right or wrong.

import { address, ask, eventPath, inTurn } from "./api.js";
import { checkItem, inOrder } from "./checks.js";
import { byId, h, setText, showBars, showItems } from "./dom.js";
import { colourOf, counted, distance, duration, number, percent, period, spelt, time, timeAfter } from "./format.js";
import { categoryBadge, focusOnListed, tags } from "./list.js";
import { reveal, showOutline } from "./map.js";
import { addressWith, change, state } from "./state.js";

const POSTS_PAGE = 200;

let shownId = "";
let pages = 1;

export const refreshEvent = inTurn(async () => {
  const id = state.event;
  if (id !== shownId) pages = 1;
  if (!id) return close();
  try {
    const event = await ask(eventPath(id));
    const answers = await Promise.all(Array.from({ length: pages }, (_, page) =>
      ask(`${eventPath(event.id)}/posts`, { limit: POSTS_PAGE, offset: page * POSTS_PAGE })));
    if (id !== state.event) return;
    // The server answers with the event that this one has merged into.
    if (event.id !== id) return location.replace(addressWith({ event: event.id }));
    show(event, answers.flatMap((answer) => answer.posts), answers[0].total);
  } catch (error) {
    if (error.status !== 404) throw error;
    showMissing(id);
  }
});

function close() {
  byId("event").hidden = true;
  showOutline(null);
  if (shownId) focusOnListed(shownId);
  shownId = "";
}

function open(id, title) {
  byId("event").hidden = false;
  setText(byId("event-title"), title);
  if (id === shownId) return false;
  shownId = id;
  byId("event-scroll").scrollTop = 0;
  byId("event-title").focus({ preventScroll: true });
  scrollTo(0, 0);
  return true;
}

function showMissing(id) {
  open(id, "There is no such event");
  byId("event-body").hidden = true;
  for (const part of ["event-tags", "event-facts", "checks", "photos", "posts"]) byId(part).replaceChildren();
  showOutline(null);
}

function show(event, posts, total) {
  if (open(event.id, event.title)) {
    reveal(event);
    byId("posts").replaceChildren();
  }
  byId("event-body").hidden = false;
  byId("event").style.setProperty("--colour", colourOf(event.category));
  byId("event-tags").replaceChildren(categoryBadge(event.category), spelt(event.category), ...tags(event));
  showItems(byId("event-facts"), [event], () => event.id, facts);
  showMark(event.label);
  showItems(byId("checks"), inOrder(event.evidence), ([name]) => name, checkItem);
  const photos = event.witnesses.toSorted((one, other) => Date.parse(one.time) - Date.parse(other.time));
  byId("activity").replaceChildren(...activity(event, photos));
  showItems(byId("photos"), photos, (photo) => photo.url, (photo) => photoItem(event, photo));
  byId("posts-title").textContent = total < event.posts ? `Posts (${number(total)} of ${number(event.posts)})` : "Posts";
  showItems(byId("posts"), posts, (post) => post.id, (post) => postItem(event, post));
  byId("more-posts").hidden = posts.length >= total;
  showOutline(event, posts);
}

function facts(event) {
  const figure = (name, value) => h("div", {}, h("dt", {}, name), h("dd", {}, value));
  return h("div", {},
    h("p.where", {}, h("bdi", {}, event.place), ` · within ${distance(event.radius_m)}`),
    h("p.when", {}, `${period(event.start, event.end)} · ${event.timezone}`),
    h("dl.totals", {},
      figure("Confidence", percent(event.confidence)),
      figure("Posts", number(event.posts)),
      figure("Authors", number(event.authors)),
      figure("Reported", timeAfter(event.detected_at, event.start)),
    ),
    h("p.keywords", {}, event.keywords.map((word) => h("bdi", {}, word))),
  );
}

function activity(event, photos) {
  const { start, step_s, counts } = event.activity;
  const at = (iso) => (Date.parse(iso) - Date.parse(start)) / (counts.length * step_s * 1000);
  const bars = h("div.bars");
  showBars(bars, counts);
  const reported = h("span.reported", { "--at": at(event.detected_at) });
  const dots = photos.map((photo) => h(photo.verified ? "span.dot.verified" : "span.dot", { "--at": at(photo.time) }));
  const last = Date.parse(event.end) > Date.parse(event.detected_at) ? event.end : event.detected_at;
  const key = h("span.key", {}, `Posts per ${duration(step_s)}`, h("span.reported"), "reported",
    photos.length > 0 && [h("span.dot"), "photo"]);
  return [
    h("div.chart", { "aria-hidden": true }, bars, reported, dots),
    h("p.axis", {}, h("span", {}, time(event.start)), key, h("span", {}, timeAfter(last, event.start))),
  ];
}

function picture(event, url, alt) {
  const src = address(`${eventPath(event.id)}/photo`, { url });
  const link = h("a.picture", { href: src, target: "_blank" });
  const fail = () => link.replaceWith(h("span.picture.missing", {}, "Photo not available"));
  link.append(h("img", { loading: "lazy", alt, onerror: fail, src }));
  return link;
}

function photoItem(event, photo) {
  const when = timeAfter(photo.time, event.start);
  return h("li", {},
    picture(event, photo.url, `Photo posted at ${when}`),
    h("time", {}, when),
    photo.verified ? h("span.tag.good", {}, "Witness") : h("span.tag", {}, "Unverified"),
  );
}

// A post's own photos have passed no check, so they are fetched only when the reader asks.
function postItem(event, post) {
  const showPhotos = (click) => {
    const pictures = post.images.map((url) => picture(event, url, "Photo in this post"));
    click.target.replaceWith(...pictures);
    pictures[0].focus();
  };
  return h("li", {},
    h("time", {}, timeAfter(post.time, event.start)),
    h("p.by", {}, h("bdi", {}, post.user),
      post.url && h("a", { href: post.url, title: post.url, target: "_blank", rel: "noreferrer" }, "Original")),
    h("p.text", { dir: "auto" }, post.text),
    post.images && h("p.attached", {},
      h("button.link", { onclick: showPhotos }, `Show ${counted(post.images.length, "photo")}`)),
  );
}

function showMark(label) {
  byId("right").ariaPressed = label !== null && label !== "no_event";
  byId("wrong").ariaPressed = label === "no_event";
  setText(byId("question"), label === null ? "Is this report right?" : "Saved for training");
}

async function mark(right) {
  const id = shownId;
  try {
    const { label } = await ask(`${eventPath(id)}/mark`, {}, { method: "PUT", body: JSON.stringify({ right }) });
    if (id === shownId) showMark(label);
  } catch (error) {
    setText(byId("question"), `Not saved: ${error.message}`);
  }
}

byId("right").onclick = () => mark(true);
byId("wrong").onclick = () => mark(false);
byId("close").onclick = () => change({ event: "" });
byId("more-posts").onclick = () => {
  pages += 1;
  refreshEvent();
};
