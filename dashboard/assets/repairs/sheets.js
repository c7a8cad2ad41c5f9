// The dialogs of the Repairs page: editing by hand, overriding, and earlier versions.
import { overrideForm } from "../shared/choices.js";
import { button, h } from "../shared/dom.js";
import { dateAndTime } from "../shared/words.js";

const ACTIONS = {
  repair: "Repaired",
  revert: "An edit reverted",
  edit: "Edited by hand",
  restore: "An earlier version restored",
};

/**
 * The box has the focus from the key press on, so no letter is taken for a command. Its text is kept as it is typed.
 * @param {Repairs} page
 */
export function openEditor(page) {
  const { repair } = page;
  const seen = { repair_id: repair.id, version_id: repair.version.id };
  const keep = (text) => {
    repair.draft = text;
    page.drawActions();
    page.ask("draft", { ...seen, text }, { latest: true });
  };
  const save = () => page.move("edit", { ...seen, text: box.value });
  const discard = () => {
    keep(null);
    page.closeSheet();
  };
  const box = h("textarea.editor", {
    "aria-label": "Answer",
    dir: "auto",
    oninput: () => keep(box.value),
    onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && save(),
  });
  box.value = repair.draft ?? repair.version.text;
  const buttons = h(
    "span.push",
    button("Discard changes", null, discard, { kind: "quiet" }),
    button("Save and verify", "Control+Enter", save, { kind: "primary" }),
  );
  page.openSheet(
    "Edit by hand",
    [box, h("footer", h("span.sd-muted", "If you close this, your draft is kept."), buttons)],
    { kind: "wide" },
  );
  box.focus();
}

/** @param {Repairs} page */
export function openOverride(page) {
  const { version } = page.repair;
  const submit = (values) => page.move("approve", { ...values, version_id: version.id });
  const { fields, confirm, keys } = overrideForm({ reasons: page.view.reasons, reason: null, note: "", submit });
  const content = [
    h("h3", "This exact text will be released"),
    h(".released-text", { dir: "auto", tabindex: 0 }, version.text),
    fields,
    h("footer", h("span.sd-muted", "It is still held."), confirm),
  ];
  page.openSheet("Release although held", content, { keys });
}

/** @param {Repairs} page */
export function openVersions(page) {
  const { history, version, can } = page.repair;
  const entry = ({ id, action, created_by, created_at, text }, index) => {
    const restore =
      can.change &&
      version &&
      id !== version.id &&
      button("Restore", null, () => page.move("restore", { restored_id: id }));
    const head = h(
      "header",
      h("b", `${index + 1}. ${ACTIONS[action]}`),
      h("span.sd-muted", `${created_by}, ${dateAndTime(created_at)}`),
      h("span.push", restore),
    );
    return h("article.version", head, h(".released-text", { dir: "auto" }, text));
  };
  page.openSheet("Versions", h(".scrolls", { tabindex: 0 }, history.map(entry).reverse()), { kind: "medium" });
}
