// The sources beside the answer: the one that a claim was routed to, and for a wrong source the credited one too.
import { button, fill, h, scrollByPage } from "../shared/dom.js";
import { SourceText } from "./source_text.js";

const GAPS = {
  missing: "The output of this call is not in the trace.",
  encrypted: "The output of this call is encrypted, so it could not be read.",
  truncated: "The output of this call was cut short in the trace.",
  media: "This output holds an image or other media that could not be read.",
};
const ROLES = { supported: "Supported by", contradicted: "Contradicted by" };
const SHOWN_ARGUMENTS = 130;

/**
 * What to mark in the sources for a claim. Differing values come first, since the first mark is the one scrolled to.
 * @param {Claim} [claim]
 */
export function evidenceOf(claim) {
  const as = (kind, spans) => spans.filter(Boolean).map((span) => ({ ...span, kind }));
  if (!claim) return [];
  const differing = claim.mismatches.map((mismatch) => mismatch.evidence);
  return [...as("differs", differing), ...as("operand", claim.operands), ...as("evidence", claim.evidence)];
}

/** @param {Source} source */
export function sourceFacts(source) {
  const entries =
    source.arguments?.constructor === Object ? Object.entries(source.arguments) : [[null, source.arguments]];
  const argument = ([name, value]) => {
    const text = typeof value === "string" ? value : JSON.stringify(value);
    const shown = text.length > SHOWN_ARGUMENTS ? `${text.slice(0, SHOWN_ARGUMENTS)}…` : text;
    return h("code", { title: text }, name && h("span.sd-muted", `${name} `), shown);
  };
  return [
    h(
      ".facts",
      h(
        "code.tool",
        { title: `The source's id is ${source.id}` },
        source.server && h("span.sd-muted", `${source.server} / `),
        source.tool,
      ),
      entries.filter(([, value]) => value != null).map(argument),
      source.url && h("code", source.url),
    ),
    source.is_error && h(".caveat", "This call failed. Its output is evidence of that and of nothing else."),
    source.gap && h(".caveat", GAPS[source.gap]),
  ];
}

export class SourcePanels {
  root = h(".sources");
  /** @type {Source | undefined} The source in the first panel. */
  shown;
  #evidenceAt = 0;

  /** @param {Desk} desk */
  constructor(desk) {
    this.desk = desk;
    this.answer = desk.answer;
  }

  draw() {
    this.#evidenceAt = 0;
    this.#draw(this.#panels());
  }

  stepSource(by) {
    const { sources } = this.answer;
    this.#draw([{ source: sources.at((sources.indexOf(this.shown) + by) % sources.length), role: "Source" }]);
  }

  stepEvidence(by) {
    const spans = evidenceOf(this.desk.selected?.claim).filter((span) => this.#find(span.source_id));
    if (!spans.length) return;
    this.#evidenceAt = (this.#evidenceAt + by + spans.length) % spans.length;
    const span = spans[this.#evidenceAt];
    this.#draw(
      [{ source: this.#find(span.source_id), role: `Evidence ${this.#evidenceAt + 1} of ${spans.length}` }],
      span,
    );
  }

  scroll(by, second) {
    const texts = Array.from(this.root.querySelectorAll(".source-text"));
    scrollByPage(second ? texts.slice(-1) : texts.slice(0, 1), by);
  }

  /**
   * Large sources come when they are first needed. Resolves to whether all of these have come.
   * @param {Source[]} sources
   */
  async load(sources) {
    const wanted = sources.filter((source) => !source.content && !source.loading);
    const request = wanted.length && this.desk.ask("sources", { source_ids: wanted.map((source) => source.id) });
    for (const source of wanted) {
      source.loading = request.then(({ result }) => {
        source.content = result?.find(({ id }) => id === source.id).content;
        source.loading = null;
      });
    }
    await Promise.all(sources.map((source) => source.loading));
    return sources.every((source) => source.content);
  }

  #find(id) {
    return this.answer.sources.find((source) => source.id === id);
  }

  /** A panel has no `source` where the one that the answer credits does not exist. */
  #panels() {
    const { selected } = this.desk;
    const panel = (id, role, tone) => ({ source: this.#find(id), role, tone });
    const around = (claim) => selected && claim.start < selected.end && selected.start < claim.end;
    const claim = selected?.claim ?? this.answer.claims.find(around);
    const known = (ids) => ids.filter((id) => this.#find(id));
    const first = this.answer.sources.slice(0, 1).map((source) => panel(source.id, "Source"));
    if (!claim) return first;
    const credited = known(claim.stated_source_ids).filter((id) => id !== claim.source_id);
    const verdict = selected.claim?.verdict;
    if (verdict === "wrong_source" && this.#find(claim.source_id)) {
      return [
        panel(claim.source_id, "Really says it", "supported"),
        panel(credited[0], "The answer credits", "wrong_source"),
      ];
    }
    const routed = known([...evidenceOf(claim).map((span) => span.source_id), claim.source_id]);
    const [lead, second] = new Set([...(routed.length ? routed : known(claim.nearest).slice(0, 1)), ...credited]);
    if (lead === undefined) return first;
    const other = second !== undefined && panel(second, credited.includes(second) ? "The answer credits" : "Also read");
    return [panel(lead, ROLES[verdict] ?? "Closest source", ROLES[verdict] && verdict), other].filter(Boolean);
  }

  #draw(panels, current) {
    const { answer } = this;
    const warnings =
      answer.warnings.length > 0 && h(".sd-notice.sd-info.warnings", `In this trace, ${answer.warnings.join("; ")}.`);
    this.shown = panels[0]?.source;
    const cards = panels.map((panel, index) => this.#card(panel, index === 0));
    fill(this.root, warnings, cards.length ? cards : this.#noSources());
    const marks = [...(current ? [{ ...current, kind: "current" }] : []), ...evidenceOf(this.desk.selected?.claim)];
    const show = ({ source }, index) => {
      if (!source?.content || !cards[index].isConnected) return;
      const view = new SourceText(source);
      cards[index].lastChild.replaceWith(view.root);
      view.show(marks.filter((mark) => mark.source_id === source.id).map(view.offsets.local));
    };
    this.load(panels.map(({ source }) => source).filter(Boolean)).then(() => panels.forEach(show));
  }

  #noSources() {
    const isUnverified = this.answer.state === "queued" || this.answer.state === "failed";
    const why = isUnverified
      ? "Sources appear once the answer is verified."
      : "This trace has no tool output to check the answer against.";
    return h("section.card.source", h(".sd-empty", h("h2", "No sources"), h("p", why)));
  }

  #card({ source, role, tone }, withPager) {
    const { answer, desk } = this;
    if (!source) {
      const credit = desk.selected.claim.credits[0];
      const named = credit ? `“${Array.from(answer.text).slice(credit.start, credit.end).join("")}”` : "A source";
      const head = h("header", h("span.role", role), h("h2", named));
      return h(`section.card.source.absent.sd-${tone}`, head, h("p", "The agent never consulted this source."));
    }
    const step = (text, key, label) =>
      button(text, null, () => desk.run(key), { kind: "quiet", "aria-label": label, title: label });
    const place = `${answer.sources.indexOf(source) + 1} of ${answer.sources.length}`;
    const pager = h(
      "span.push.pager",
      step("←", "arrowleft", "Previous source"),
      place,
      step("→", "arrowright", "Next source"),
    );
    return h(
      `section.card.source.sd-${tone || "unlabelled"}`,
      { "aria-label": `${role}: ${source.name}` },
      h(
        "header",
        h("span.role", role),
        h("h2", { title: source.name }, source.name),
        withPager && answer.sources.length > 1 && pager,
      ),
      sourceFacts(source),
      h(".source-text", h("p.sd-muted", "Loading…")),
    );
  }
}
