// The list of answers.
import { h } from "../shared/dom.js";
import { dateAndTime, percent, since, stateBadge, verdictBadge } from "../shared/words.js";

const COLUMNS = [["Risk", "4.5rem"], ["Question and answer"], ["Held claims", "21%"], ["Id", "13%"], ["State", "11%"], ["Age", "5rem"]];

export function rowsTable(queue) {
  const { rows } = queue.view.page;
  if (!rows.length) return nothingFound(queue);
  const all = rows.every((row) => queue.selection.has(row));
  const head = h(
    "tr",
    h("th", checkbox(queue, "Select this page", all, () => queue.choose(rows, !all))),
    COLUMNS.map(([title, width]) => h("th", { style: width && `width: ${width}` }, title)),
  );
  return h("table", h("thead", head), h("tbody", rows.map((row) => rowOf(queue, row))));
}

function checkbox(queue, label, checked, onchange) {
  return queue.view.can_act && h("input", { type: "checkbox", "aria-label": label, checked, onchange });
}

function rowOf(queue, row) {
  const href = queue.reviewAddress(row);
  const open = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.target.closest("td:first-child")) return;
    event.preventDefault();
    queue.open(row);
  };
  const held = Object.entries(row.held_verdicts).map(([verdict, count]) => {
    const badge = verdictBadge(verdict);
    if (count > 1) badge.append(` ×${count}`);
    return badge;
  });
  const meter = h(`.meter.sd-${held.length ? "held" : "released"}`, { style: `--share: ${row.risk * 100}%` });
  return h(
    row.id === queue.current?.id ? "tr.current" : "tr",
    { onclick: open },
    h("td", checkbox(queue, `Select ${row.name}`, queue.selection.has(row), () => queue.choose([row], !queue.selection.has(row)))),
    h("td", row.risk === null ? h("span.sd-muted", "–") : [h(".risk", percent(row.risk)), meter]),
    h("td", h("a", { href, dir: "auto" }, row.question || row.answer || row.name), row.question && h("p.sd-muted", { dir: "auto" }, row.answer)),
    h("td", held),
    h("td", h("p.name.sd-muted", { title: row.name }, row.name)),
    h("td", stateBadge(row.state), row.status && h("p.sd-muted", { title: row.status }, row.status)),
    h("td.sd-muted", { title: dateAndTime(row.received) }, since(row.received)),
  );
}

function nothingFound({ filters, view }) {
  const caughtUp = Object.keys(filters).length === 0;
  const verifying = view.page.counts.queued > 0;
  const [title, text] = caughtUp
    ? [verifying ? "Nothing held so far" : "All caught up", verifying ? "Answers appear here as they are verified." : "No answer is waiting for review."]
    : ["No answers match", "Try another tab, or fewer filters."];
  return h(".sd-empty", caughtUp && h(".emblem", { "aria-hidden": "true" }, "✓"), h("h2", title), h("p", text));
}
