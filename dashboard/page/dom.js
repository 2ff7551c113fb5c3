// Building the page. Strings only ever become text nodes, so markup in a post stays text.

export const byId = (id) => document.getElementById(id);

/** `h("p.note", { title }, "text", child)`. Children that are null or false are left out. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    // The content security policy forbids style attributes.
    if (name.startsWith("--")) node.style.setProperty(name, value);
    else if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child != null && child !== false));
  return node;
}

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  use.setAttribute("href", byId(`i-${name}`) ? `#i-${name}` : "#i-other");
  svg.ariaHidden = true;
  svg.append(use);
  return svg;
}

/** Screen readers announce a live region whenever it is written, even with the same words. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Shows a child for each item. Those that have not changed stay, and the keyboard keeps its place. */
export function showItems(parent, items, keyOf, build) {
  const old = new Map([...parent.children].map((node) => [node.dataset.key, node]));
  const focused = parent.contains(document.activeElement) && document.activeElement.closest("[data-key]");
  const nodes = items.map((item) => {
    const [key, content] = [keyOf(item), JSON.stringify(item)];
    if (old.get(key)?.builtFrom === content) return old.get(key);
    const node = Object.assign(build(item), { builtFrom: content });
    node.dataset.key = key;
    return node;
  });
  const staying = new Set(nodes);
  for (const node of [...parent.children]) if (!staying.has(node)) node.remove();
  nodes.forEach((node, i) => parent.children[i] === node || parent.insertBefore(node, parent.children[i]));
  if (focused && !parent.contains(document.activeElement)) {
    const heir = nodes.find((node) => node.dataset.key === focused.dataset.key);
    (heir?.querySelector("a, button") ?? heir)?.focus({ preventScroll: true });
  }
}

export function showBars(parent, counts) {
  const top = Math.max(1, ...counts);
  parent.replaceChildren(...counts.map((n) => h(n ? "i" : "i.none", { "--share": n / top })));
}
