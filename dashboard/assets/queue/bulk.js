// Bulk actions: the server counts what would be touched, the user confirms that count, then it goes batch by batch.
import { button, h } from "../shared/dom.js";
import { counted, number } from "../shared/words.js";

const ACTIONS = {
  accept: {
    title: (answers) => `Accept the block on ${answers}`,
    effect: "They are rejected, and no claim gets a label. Each can still be repaired or reopened.",
    leftOut: "not held, under blind review, waiting for an admin, or open with a colleague",
    done: "Rejected",
  },
  reverify: {
    title: (answers) => `Verify ${answers} again`,
    effect: "Reviews and labels are kept, and no state that a person set changes.",
    leftOut: "already queued, or erased",
    done: "Queued",
  },
  assign: {
    title: (answers) => `Assign ${answers}`,
    effect: "They come first for that reviewer, and are not offered to others.",
    leftOut: "not waiting for review",
    done: "Changed the assignee of",
  },
};

export async function confirmBulk(queue, action) {
  const reply = await queue.channel.request("plan", { action, filters: queue.filters, ...queue.selection.request });
  if (reply.error) return;
  const { count, left_out: leftOut, assignees } = reply.result;
  const words = ACTIONS[action];
  const options = [...assignees.map((name) => h("option", { value: name }, name)), h("option", { value: "" }, "Nobody")];
  const assignee = action === "assign" && h("select", { "aria-label": "Assign to" }, options);
  const progress = h("progress", { max: count || 1, value: 0, hidden: true });
  const confirm = button(`Confirm ${number(count)}`, "Enter", run, { kind: "primary", disabled: !count });

  async function run() {
    if (confirm.disabled) return;
    confirm.disabled = true;
    progress.hidden = false;
    let done = 0;
    let batch;
    do {
      batch = await queue.channel.request("apply", { assignee: assignee.value || null });
      progress.value = done += batch.result?.done ?? 0;
    } while (batch.result?.more && progress.isConnected);
    if (progress.isConnected) queue.closeSheet();
    if (!batch.error) queue.toast(`${words.done} ${counted(done, "answer")}${done < count ? ` of ${number(count)}. The rest were left as they are` : ""}.`);
    queue.deselect();
    queue.load();
  }

  const note = leftOut > 0 && h(".sd-notice.sd-info", `${counted(leftOut, "answer")} left out: ${words.leftOut}.`);
  queue.openSheet(words.title(counted(count, "answer")), [h("p", words.effect), assignee, note, progress, h("footer", h("span"), confirm)], { keys: { enter: run } });
}
