// Why an event was reported. A check that is not known here is shown by its own name and figures.

import { h, icon } from "./dom.js";
import { distance, number, spelt } from "./format.js";

const TITLES = new Map(Object.entries({
  baseline: "Far more people than usual",
  burst: "A word that surges here",
  rare_term: "A rare word in common",
  meaning: "Posts alike in meaning",
  semantic_threshold: "Topics that are unusual here",
  trusted_account: "A trusted account reports it",
  classifier: "Like the labelled events",
  post_graph: "Posts linked to each other",
  power_law: "Posts come in bursts",
  photo_coherence: "Photos show one scene",
}));
const FIGURES = new Map(Object.entries({
  one_post_in: (value) => `Usually in one post in ${number(value)}`,
  p_value: (value) => `p = ${value > 0 && value < 0.001 ? value.toExponential(0) : number(value)}`,
  radius_m: (value) => `Authors within ${distance(value)}`,
}));
const VERDICTS = { pass: "Passed", fail: "Failed", abstain: "Abstained" };

const observedIn = (figures) => Object.keys(figures).find((key) => key.startsWith("observed"));

/** Counts against what was expected come first, and checks that abstained last. */
export function inOrder(evidence) {
  const rank = ([, { verdict, figures }]) => (verdict === "abstain" ? 2 : observedIn(figures) ? 0 : 1);
  return Object.entries(evidence).sort((one, other) => rank(one) - rank(other));
}

export function checkItem([name, { verdict, figures }]) {
  const observed = observedIn(figures);
  const expected = observed?.replace("observed", "expected");
  const compared = expected in figures ? [observed, expected] : [];
  const others = Object.entries(figures)
    .filter(([key]) => !compared.includes(key))
    .map(([key, value]) => FIGURES.get(key)?.(value) ?? `${spelt(key)} ${number(value)}`)
    .map((text) => text.replaceAll(" ", "\u00a0"));
  const top = Math.max(...compared.map((key) => figures[key]));
  return h(`li.check.${verdict}`, { title: name },
    h("span.sign", {}, icon(verdict)),
    h("strong", {}, TITLES.get(name) ?? spelt(name)),
    h("span.verdict", {}, VERDICTS[verdict]),
    h("span.figures", {}, others.join(" · ") || (verdict === "abstain" && "Too little to go by")),
    compared.map((key, i) => h(i ? "div.compared.expected" : "div.compared", { "--share": figures[key] / top || 0 },
      h("span", {}, i ? "Expected" : "Observed"), h("i"), h("b", {}, number(figures[key])),
    )),
  );
}
