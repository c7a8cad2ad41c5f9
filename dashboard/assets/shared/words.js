// The words and icons for verdicts, labels and states. Colour is never the only signal.
import { h } from "./dom.js";

export const VERDICTS = {
  supported: { icon: "✓", name: "Supported" },
  wrong_source: { icon: "⇄", name: "Wrong source" },
  contradicted: { icon: "≠", name: "Contradicted" },
  unsupported: { icon: "?", name: "Unsupported" },
  not_a_claim: { icon: "–", name: "Not a claim" },
  badly_split: { icon: "¦", name: "Badly split" },
  unverifiable: { icon: "!", name: "Unverifiable" },
  unavailable: { icon: "!", name: "Not checked" },
  unsure: { icon: "~", name: "Unsure" },
  fine: { icon: "✓", name: "Fine" },
};

export const STATES = {
  queued: "Verifying",
  failed: "Failed",
  held: "Held",
  released: "Released",
  rejected: "Rejected",
  blind: "Blind review",
};

export const verdictBadge = (verdict) =>
  h(`span.sd-badge.sd-${verdict}`, h("i", { "aria-hidden": "true" }, VERDICTS[verdict].icon), VERDICTS[verdict].name);

export const isWrong = (label) => ["wrong_source", "contradicted", "unsupported"].includes(label);

/** Held with no fault to point to. */
export const isDoubt = (claim) => claim.unsure || claim.verdict === "unverifiable";

export const toneOf = (claim) => (claim?.held && claim.unsure ? "unsure" : (claim?.verdict ?? "unlabelled"));

export const claimBadge = (claim) => verdictBadge(toneOf(claim));

/** @param {Quote} quote */
export const quoteLine = ({ before, words, after }, sourceName) =>
  h(
    before || after ? "p.quote" : "p.quote.whole",
    { dir: "auto", title: sourceName },
    h("cite", sourceName),
    before,
    h("mark", words),
    after,
  );

export const stateBadge = (state) => h(`span.sd-badge.sd-${state}`, STATES[state]);

export const number = (value) => value.toLocaleString("en-US");

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Never rounds to 0% or 100%, which would read as certainty. */
export const percent = (share) => `${Math.min(99, Math.max(1, Math.round(share * 100)))}%`;

export function duration(seconds) {
  if (seconds < 60) return `${Math.max(0, Math.round(seconds))} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  if (seconds < 172800) return `${Math.floor(seconds / 3600)} h`;
  return `${Math.floor(seconds / 86400)} days`;
}

export const since = (moment) => duration((Date.now() - Date.parse(moment)) / 1000);

export const dateAndTime = (moment) => new Date(moment).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
