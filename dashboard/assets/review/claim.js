// The selected claim: its verdict and reason, and the keys that label it.
import { button, h, kbd } from "../shared/dom.js";
import { percent, VERDICTS, verdictBadge } from "../shared/words.js";
import { keyButton } from "./bars.js";
import { sourceName } from "./source_panel.js";

export const LABELS = ["supported", "wrong_source", "contradicted", "unsupported", "not_a_claim", "badly_split"];

export function claimCard(desk) {
  const { answer, selected, work } = desk;
  if (!selected) return h("section.card.finding", h("p.reason", withoutClaims(answer)));
  const { claim } = selected;
  const label = work.labelOf(selected);
  const words = Array.from(answer.text).slice(selected.start, selected.end).join("");
  return h(
    `section.card.finding.sd-${claim?.verdict ?? "unlabelled"}`,
    { "aria-label": "Selected claim" },
    h(
      "header",
      claim?.verdict && verdictBadge(claim.verdict),
      claim?.verdict && claim.verdict !== "not_a_claim" && h("span.sd-muted", `risk ${percent(claim.risk)}`),
      h("span.sd-muted", claim ? `Claim ${selected.position + 1} of ${answer.claims.length}` : "Flagged text"),
      h("span.hint", { title: "Next and previous claim" }, kbd("J"), kbd("K")),
      h("span.push", keyButton(desk, "Next held", "L", { kind: "quiet" }), rightSource(desk, label)),
    ),
    h(
      ".explanation",
      h("p.reason", { dir: "auto" }, claim?.reason ?? `“${claim?.text ?? words}”`),
      claim?.reason && !isRestatement(claim.text, words) && h("p.sd-muted", `Checked as: ${claim.text}`),
      claim?.working?.map((line) => h("p.working", line)),
      answer.blind && h("p.sd-muted", "Verdicts are hidden until you decide. Label what is wrong, then press F if the rest are fine."),
      answer.opinions.map((opinion) => opinionOn(selected, opinion)),
    ),
    answer.can.label && labelButtons(desk, label),
  );
}

function withoutClaims(answer) {
  if (answer.error) return `This answer could not be checked. ${answer.error}`;
  return answer.state === "queued" ? "This answer is waiting for a worker. Its claims appear here once it is verified." : "The verifier found no claims in this answer.";
}

function isRestatement(statement, words) {
  const letters = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  return letters(words).includes(letters(statement));
}

function opinionOn(target, opinion) {
  const labels = opinion.labels.filter((label) => label.start < target.end && label.end > target.start);
  return labels.length > 0 && h("p.opinion", h("b", opinion.reviewer), labels.map((label) => verdictBadge(label.label)));
}

function labelButtons(desk, current) {
  return h(
    ".labels",
    { role: "group", "aria-label": "Label" },
    LABELS.map((label, index) =>
      button(VERDICTS[label].name, String(index + 1), () => desk.label(label), {
        kind: `sd-${label}`,
        "aria-pressed": String(current?.label === label),
      }),
    ),
  );
}

function rightSource(desk, label) {
  const chosen = desk.answer.sources.filter((source) => label?.source_ids?.includes(source.id));
  const text = chosen.length ? `Right source: ${chosen.map(sourceName).join(", ")}` : "Right source";
  return keyButton(desk, h("span", text), "W", { kind: "quiet.right-source" });
}
