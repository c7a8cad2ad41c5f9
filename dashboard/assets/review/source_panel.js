// The sources beside the answer: the one that a claim was routed to, and for a wrong source the credited one too.
import { button, fill, h } from "../shared/dom.js";
import { SourceText } from "./source_text.js";

const GAPS = {
  missing: "The output of this call is not in the trace.",
  encrypted: "The output of this call is encrypted, so it could not be read.",
  truncated: "The output of this call was cut short in the trace.",
  media: "This output holds an image or other media that could not be read.",
};
const SPEAKERS = { user: "What the user said", system: "System prompt" };
const SHOWN_ARGUMENTS = 130;

export const sourceName = (source) => source.title ?? SPEAKERS[source.id] ?? source.tool;

/** `{source, role, tone}` for each panel that a claim needs; `source` is absent where the credited one does not exist. */
export function panelsFor(claim, answer) {
  const find = (id) => answer.sources.find((source) => source.id === id);
  const panel = (id, role, tone = "unlabelled") => ({ source: find(id), role, tone });
  if (!claim) return answer.sources.slice(0, 1).map((source) => panel(source.id, "Source"));
  const credited = claim.stated_source_ids.filter((id) => id !== claim.source_id && find(id));
  if (claim.verdict === "wrong_source" && find(claim.source_id)) {
    return [panel(claim.source_id, "Really says it", "supported"), panel(credited[0], "The answer credits", "wrong_source")];
  }
  const routed = [claim.source_id, ...claim.evidence.map((span) => span.source_id)].filter(find);
  const ids = new Set([...(routed.length ? routed : claim.nearest.filter(find).slice(0, 1)), ...credited]);
  if (!ids.size) return panelsFor(null, answer);
  const roles = { supported: "Supported by", contradicted: "Contradicted by" };
  const [first, second] = ids;
  const lead = panel(first, roles[claim.verdict] ?? "Closest source", roles[claim.verdict] && claim.verdict);
  return second === undefined ? [lead] : [lead, panel(second, credited.includes(second) ? "The answer credits" : "Also read")];
}

/** Differing values come first, since the first mark is the one scrolled to. */
export function marksFor(claim, source, offsets) {
  const own = (spans, kind) => spans.filter((span) => span?.source_id === source.id).map((span) => ({ ...offsets.local(span), kind }));
  return [...own((claim?.mismatches ?? []).map((mismatch) => mismatch.evidence), "differs"), ...own(claim?.evidence ?? [], "evidence")];
}

export function sourceFacts(source) {
  const entries = source.arguments?.constructor === Object ? Object.entries(source.arguments) : [[null, source.arguments]];
  const values = entries.filter(([, value]) => value != null).map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value)]);
  return [
    h(
      ".facts",
      h("code.tool", source.server && h("span.sd-muted", `${source.server} / `), source.tool),
      values.map(([name, value]) => h("code", { title: value }, name && h("span.sd-muted", `${name} `), value.length > SHOWN_ARGUMENTS ? `${value.slice(0, SHOWN_ARGUMENTS)}…` : value)),
      source.url && h("code", source.url),
    ),
    source.is_error && h(".caveat", "This call failed. Its output is evidence of that and of nothing else."),
    source.gap && h(".caveat", GAPS[source.gap]),
  ];
}

export function drawSources(desk, container) {
  const { answer, selected, browsing } = desk;
  const warnings = answer.warnings.length > 0 && h(".sd-notice.sd-info.warnings", `In this trace, ${answer.warnings.join("; ")}.`);
  if (!answer.sources.length) {
    const why = answer.state === "queued" || answer.state === "failed" ? "Sources appear once the answer is verified." : "This trace has no tool output to check the answer against.";
    return fill(container, warnings, h("section.card.source", h(".sd-empty", h("h2", "No sources"), h("p", why))));
  }
  const panels = browsing ? [{ source: browsing, role: "Source", tone: "unlabelled" }] : panelsFor(selected?.claim, answer);
  const cards = panels.map((panel, index) => sourceCard(desk, panel, index === 0));
  fill(container, warnings, cards);
  const views = panels.map(async ({ source }, index) => {
    if (!source) return null;
    if (source.text === null && !(await desk.load(source))) return null;
    const view = new SourceText(source);
    cards[index].lastChild.replaceWith(view.root);
    return () => view.show(marksFor(selected?.claim, source, view.offsets));
  });
  Promise.all(views).then((shows) => shows.forEach((show) => show?.()));
}

function sourceCard(desk, { source, role, tone }, withPager) {
  const { sources } = desk.answer;
  if (!source) {
    const credit = desk.selected.claim.credits[0];
    const named = credit ? `“${Array.from(desk.answer.text).slice(credit.start, credit.end).join("")}”` : "A source";
    return h(`section.card.source.absent.sd-${tone}`, h("header", h("span.role", role), h("h2", named)), h("p", "The agent never consulted this source."));
  }
  const step = (text, key, label) => button(text, null, () => desk.run(key), { kind: "quiet", "aria-label": label, title: label });
  return h(
    `section.card.source.sd-${tone}`,
    { "aria-label": `${role}: ${sourceName(source)}` },
    h(
      "header",
      h("span.role", role),
      h("h2", { title: sourceName(source) }, sourceName(source)),
      h("span.source-id", { title: "The source's id" }, source.id),
      withPager && sources.length > 1 &&
        h("span.push.pager", step("←", "arrowleft", "Previous source"), `${sources.indexOf(source) + 1} of ${sources.length}`, step("→", "arrowright", "Next source")),
    ),
    sourceFacts(source),
    h(".source-text", h("p.sd-muted", "Loading…")),
  );
}
