// The claims that need a look, beside the answer. Each shows its reason and the evidence that decides it.
import { button, fill, h, kbd, reveal } from "../shared/dom.js";
import { claimBadge, isWrong, percent, quoteLine, toneOf, VERDICTS, verdictBadge } from "../shared/words.js";
import { toCheck, unchecked } from "./checking.js";

export const LABELS = ["supported", "wrong_source", "contradicted", "unsupported", "not_a_claim", "badly_split"];

// Evidence that starts with this many characters of the reason's own quotation is not shown a second time.
const QUOTED_START = 40;

export class ClaimList {
  head = h("header");
  list = h(".claim-list");
  foot = h("footer");
  root = h("section.card.claims", { "aria-label": "Claims to check" }, this.head, this.list, this.foot);

  /** @param {Desk} desk */
  constructor(desk) {
    this.desk = desk;
  }

  draw() {
    const { desk } = this;
    const { answer, selected, work } = desk;
    const listed = toCheck(desk);
    const others = [...work.targets.filter((target) => work.ownLabel(target)), ...(selected ? [selected] : [])];
    const all = [...new Map([...listed, ...others].map((target) => [target.id, target])).values()];
    const left = unchecked(desk).length;
    fill(
      this.head,
      h("h3", answer.blind ? "Claims" : "Held claims"),
      answer.can.decide &&
        listed.length > 0 &&
        h("span.progress", left ? `${left} of ${listed.length} left` : "All checked"),
      h("span.push.hint", { title: "Next and previous claim, and next held claim" }, kbd("J"), kbd("K"), kbd("L")),
    );
    const top = this.list.scrollTop;
    fill(
      this.list,
      answer.blind &&
        h("p.aside", "Verdicts are hidden until you decide. Each claim shows the line that is most like it."),
      all.map((target) => (target.id === selected?.id ? openItem(desk, target) : item(desk, target))),
      !all.length && h("p.aside", withoutClaims(answer)),
    );
    fill(this.foot, answer.can.decide && selected && labelButtons(desk));
    this.list.scrollTop = top;
    reveal(this.list, this.list.querySelector(".finding"));
  }
}

/** @param {Desk} desk */
function item(desk, target) {
  const isDone = desk.answer.can.decide && desk.work.labelOf(target);
  return h(
    `article.item.sd-${toneOf(target.claim)}${isDone ? ".done" : ""}`,
    { onclick: () => desk.select(target) },
    h("p.words", { dir: "auto" }, badges(desk, target), wordsOf(desk, target)),
    !isDone && [
      target.claim?.reason && h("p.why", { dir: "auto" }, target.claim.reason),
      evidence(desk, target.claim).slice(0, 1),
    ],
  );
}

/** @param {Desk} desk */
function openItem(desk, target) {
  const { claim } = target;
  const words = wordsOf(desk, target);
  const label = desk.work.ownLabel(target);
  const right = desk.answer.sources.filter((source) => label?.source_ids?.includes(source.id));
  const place = claim ? `Claim ${target.position + 1} of ${desk.answer.claims.length}` : "Flagged text";
  const risk = claim?.verdict && claim.verdict !== "not_a_claim" && ` · risk ${percent(claim.risk)}`;
  return h(
    `section.item.finding.sd-${toneOf(claim)}`,
    { "aria-label": "Selected claim" },
    h("header", claim?.verdict && claimBadge(claim), label && ownBadge(label), h("span.push.sd-muted", place, risk)),
    h("p.words", { dir: "auto" }, claim ? words : `“${words}”`),
    claim && !isRestatement(claim.text, words) && h("p.checked-as", `Checked as: ${claim.text}`),
    claim?.reason && h("p.reason", { dir: "auto" }, claim.reason),
    claim?.working.map((line) => h("p.working", line)),
    evidence(desk, claim),
    right.length > 0 && h("p.opinion", `Right source: ${right.map((source) => source.name).join(", ")}`),
    desk.work
      .opinionsOn(target)
      .map(({ label, reviewer }) => h("p.opinion", h("b", reviewer ?? "Imported"), verdictBadge(label.label))),
    h(
      ".verdict-keys",
      desk.keyButton("Fine", "G", { kind: "sd-fine" }),
      desk.keyButton("Wrong", "D", { kind: "sd-error" }),
      desk.keyButton("Always true", "Y", { kind: "sd-fine", title: "Fine, and proposed as always true in this project" }),
    ),
  );
}

/** @param {Desk} desk */
function evidence(desk, claim) {
  const nameOf = (quote) => desk.answer.sources.find((source) => source.id === quote.source_id).name;
  const isInReason = ({ words }) => words.length > QUOTED_START && claim.reason?.includes(words.slice(0, QUOTED_START));
  return (claim?.quotes ?? []).filter((quote) => !isInReason(quote)).map((quote) => quoteLine(quote, nameOf(quote)));
}

/** @param {Desk} desk */
function badges(desk, target) {
  const own = desk.work.ownLabel(target);
  if (own) return ownBadge(own);
  const opinions = desk.work.opinionsOn(target).filter(({ reviewer }) => reviewer);
  if (opinions.length)
    return opinions.map(({ label, reviewer }) =>
      h(`span.sd-badge.sd-${label.label}`, `${reviewer}: ${VERDICTS[label.label].name}`),
    );
  return target.claim?.verdict && claimBadge(target.claim);
}

function ownBadge({ label, inferred }) {
  const [tone, text] = isWrong(label)
    ? ["error", "✕ Wrong"]
    : label === "badly_split"
      ? [label, VERDICTS[label].name]
      : ["fine", "✓ Fine"];
  return h(
    `span.sd-badge.sd-${tone}${inferred ? "" : ".mine"}`,
    { title: inferred ? "With the rest" : "Your label" },
    text,
  );
}

/**
 * Without the marks of emphasis, code and tables, which would only be noise here.
 * @param {Desk} desk
 */
function wordsOf({ answer, pane }, target) {
  const { start, end } = pane.offsets.local(target);
  return answer.text.slice(start, end).replace(/\*\*|`|^\| *| *\|$/g, "");
}

function withoutClaims(answer) {
  if (answer.error) return `This answer could not be checked. ${answer.error}`;
  if (answer.state === "queued")
    return "This answer is waiting for a worker. Its claims appear here once it is verified.";
  return "The verifier found no claims in this answer.";
}

function isRestatement(statement, words) {
  const letters = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  return letters(words).includes(letters(statement));
}

/** @param {Desk} desk */
function labelButtons(desk) {
  const current = desk.work.ownLabel(desk.selected);
  const labelButton = (label, index) =>
    button(VERDICTS[label].name, String(index + 1), () => desk.run(String(index + 1)), {
      kind: `sd-${label}`,
      "aria-pressed": String(current?.label === label && !current.inferred),
    });
  return h(
    ".labels",
    { role: "group", "aria-label": "Label" },
    LABELS.map(labelButton),
    desk.keyButton("Right source", "W"),
  );
}
