// What is one key away and only to be read: the conversation, the history, recent decisions and the keys.
import { h, kbd } from "../shared/dom.js";
import { dateAndTime, STATES } from "../shared/words.js";
import { choiceList } from "./sheets.js";

const KEYS = {
  Decide: [["A", "Accept the block"], ["O", "Override it: a reason, then Enter"], ["R", "Start a repair"], ["S", "Skip"], ["E", "Escalate"], ["U", "Undo the last decision"], ["B", "Go back to an earlier answer"], ["P", "Reopen a decision"]],
  Claims: [["J K", "Next and previous claim"], ["L", "Next held claim"], ["1 – 6", "Label it; the same key takes it back"], ["W", "Choose its right source"], ["F", "The rest are fine (blind review)"], ["N", "Write a note"]],
  Look: [["← →", "Step through the sources"], ["V", "Sources in full"], ["/", "Search a source"], ["C", "Candidates and scores"], ["T", "Earlier conversation"], ["X", "Raw trace"], ["H", "History of this answer"], ["Q", "The queue"]],
};

export function openKeys(desk) {
  const group = ([title, keys]) => h("section", h("h3", title), keys.map(([key, what]) => h("p", h("span", key.split(" ").map((part) => (part === "–" ? "–" : kbd(part)))), what)));
  desk.openSheet("Keys", h(".key-list", Object.entries(KEYS).map(group)), { kind: "medium", keys: { "?": () => desk.closeSheet() } });
}

export function openConversation(desk, messages) {
  const message = ({ role, content }) => h(role === "user" ? ".message.from-user" : ".message", h("h3", role), h("p", { dir: "auto" }, content));
  const earlier = messages.length ? messages.map(message) : h("p.sd-muted", "Nothing was said before the question.");
  const { question } = desk.answer;
  desk.openSheet("Earlier conversation", h(".scrolls", { tabindex: 0 }, earlier, question && message({ role: "user", content: question })), { kind: "medium" });
}

export function openHistory(desk, entries) {
  const change = ({ before, after }) => after && before !== after && `${before ? `${STATES[before]} → ` : ""}${STATES[after]}`;
  const row = (entry) =>
    h("tr", h("td.sd-muted", dateAndTime(entry.at)), h("td", entry.actor), h("td", entry.what, entry.note && h("p.sd-muted", entry.note)), h("td", change(entry)));
  const head = h("tr", ["When", "Who", "What", "State"].map((title) => h("th", title)));
  desk.openSheet("History", h(".scrolls", { tabindex: 0 }, h("table.sd-table", h("thead", head), h("tbody", entries.map(row)))), { kind: "medium" });
}

export function openRecent(desk, recent) {
  const choices = recent.map((entry) => ({ title: entry.name, detail: `${entry.what} · ${dateAndTime(entry.at)}`, choose: () => desk.move("open", { name: entry.name }) }));
  const { list, keys } = choiceList(choices);
  const content = choices.length ? list : h("p.sd-muted", "You have not decided or skipped any answer yet.");
  desk.openSheet("Go back", content, { keys: { ...keys, b: keys[1] } });
}
