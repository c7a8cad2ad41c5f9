// What is one key away and only to be read: the conversation, the history, recent decisions and the keys.
import { choiceList } from "../shared/choices.js";
import { h, kbd } from "../shared/dom.js";
import { dateAndTime, STATES } from "../shared/words.js";

const KEYS = {
  Claims: [
    ["G", "Fine, and on to the next"],
    ["D", "Wrong, and on to the next"],
    ["Y", "Fine, and propose it as always true in this project"],
    ["F", "The rest are fine"],
    ["Enter", "Release, or repair what is wrong"],
    ["L", "Next held claim; with Shift, the one before"],
    ["J K", "Next and previous claim"],
    ["1 – 6", "Label it; the same key takes it back"],
    ["W", "Choose its right source"],
  ],
  Decide: [
    ["A", "Accept the block"],
    ["O", "Override it: a reason, then Enter"],
    ["R", "Start a repair, and move on"],
    ["I", "Open its repair"],
    ["S", "Skip"],
    ["E", "Escalate"],
    ["N", "Write a note"],
    ["U", "Undo your last action"],
    ["B", "Go back to an earlier answer"],
    ["P", "Reopen a decision"],
  ],
  Look: [
    ["M", "The answer's raw text"],
    ["Space", "Scroll the answer"],
    [", .", "Step through the evidence"],
    ["← →", "Step through the sources"],
    ["PgDn", "Scroll the source; with Shift, the second"],
    ["V", "Sources in full"],
    ["/", "Search all sources"],
    ["C", "Candidates and scores"],
    ["T", "Earlier conversation"],
    ["X", "Raw trace"],
    ["H", "History of this answer"],
    ["Z", "Citations of the released text"],
    ["Q", "The queue"],
  ],
};

/** @param {Desk} desk */
export function openKeys(desk) {
  const group = ([title, keys]) =>
    h(
      "section",
      h("h3", title),
      keys.map(([key, what]) =>
        h(
          "p",
          h(
            "span",
            key.split(" ").map((part) => (part === "–" ? "–" : kbd(part))),
          ),
          what,
        ),
      ),
    );
  desk.openSheet("Keys", h(".key-list", Object.entries(KEYS).map(group)), {
    kind: "medium",
    keys: { "?": () => desk.closeSheet() },
  });
}

/** @param {Desk} desk */
export function openConversation(desk, messages) {
  const message = ({ role, content }) =>
    h(role === "user" ? ".message.from-user" : ".message", h("h3", role), h("p", { dir: "auto" }, content));
  const earlier = messages.length ? messages.map(message) : h("p.sd-muted", "Nothing was said before the question.");
  const { question } = desk.answer;
  desk.openSheet(
    "Earlier conversation",
    h(".scrolls", { tabindex: 0 }, earlier, question && message({ role: "user", content: question })),
    { kind: "medium" },
  );
}

/** @param {Desk} desk */
export function openHistory(desk, entries) {
  const change = ({ before, after }) =>
    after && before !== after && `${before ? `${STATES[before]} → ` : ""}${STATES[after]}`;
  const row = (entry) =>
    h(
      "tr",
      h("td.sd-muted", dateAndTime(entry.at)),
      h("td", entry.actor),
      h("td", entry.what, entry.note && h("p.sd-muted", entry.note)),
      h("td", change(entry)),
    );
  const head = h(
    "tr",
    ["When", "Who", "What", "State"].map((title) => h("th", title)),
  );
  desk.openSheet(
    "History",
    h(".scrolls", { tabindex: 0 }, h("table.sd-table", h("thead", head), h("tbody", entries.map(row)))),
    { kind: "medium" },
  );
}

/** @param {Desk} desk */
export function openRecent(desk, recent) {
  const choices = recent.map((entry) => ({
    title: entry.name,
    detail: `${entry.what} · ${dateAndTime(entry.at)}`,
    choose: () => desk.move("open", { name: entry.name }),
  }));
  const { list, keys } = choiceList(choices);
  const content = choices.length ? list : h("p.sd-muted", "You have not decided or skipped any answer yet.");
  desk.openSheet("Go back", content, { keys: { ...keys, b: keys[1] } });
}
