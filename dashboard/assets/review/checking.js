// Going through an answer claim by claim: which claims need a look, the labels that keys give, and what follows.
import { counted, isDoubt, isWrong, VERDICTS } from "../shared/words.js";
import { openRightSource } from "./sheets.js";

/**
 * Faults that can be pointed to, then what no source says, then doubts; the riskiest first. A blind review has every claim, in reading order.
 * @param {Desk} desk
 */
export function toCheck({ answer, work }) {
  if (answer.blind) return work.targets.filter((target) => target.claim);
  const isDisputed = (target) =>
    work.opinionsOn(target).some(({ label, reviewer }) => reviewer && isWrong(label.label));
  return work.targets.filter((target) => target.claim?.held || isDisputed(target)).sort((a, b) => rank(a) - rank(b));
}

/** @param {Target} target */
function rank({ claim }) {
  if (!claim?.held) return 3;
  const group = isDoubt(claim) ? 2 : Number(claim.verdict === "unsupported" && !claim.mismatches.length);
  return group - claim.risk / 2;
}

/**
 * "Badly split" does not say whether a held claim may go out.
 * @param {Desk} desk
 */
export function unchecked(desk) {
  const settles = (label) => label && (desk.answer.blind || label.label !== "badly_split");
  return toCheck(desk).filter((target) => !settles(desk.work.labelOf(target)));
}

export const unlabelled = (desk) => toCheck(desk).filter((target) => !desk.work.labelOf(target));

/**
 * What Enter does, if anything. `ready` is false while claims are left to check.
 * @param {Desk} desk
 */
export function nextStep(desk) {
  const { answer, work } = desk;
  const { wrong } = work;
  // Where a repair was released, the text on screen is not the one that is being decided on.
  if (!answer.can.decide || answer.released_text != null || !(toCheck(desk).length || wrong.length)) return null;
  const step = (text, run) => ({ text, ready: !unchecked(desk).length, run: () => requireChecked(desk) && run() });
  if (!wrong.length)
    return step(answer.changes_state ? "Release" : "I would release it", () => desk.decide("allow", "supported"));
  if (answer.can.repair) return step(`Repair ${counted(wrong.length, "claim")}`, () => desk.repair.start());
  return step(answer.changes_state ? "Reject" : "I would reject it", () => desk.decide("block"));
}

/** @param {Desk} desk */
export function requireChecked(desk) {
  const left = unchecked(desk);
  if (left.length) {
    desk.toast(
      `${counted(left.length, "claim")} still to label. Press G for fine, D for wrong, or F if the rest are fine.`,
    );
    desk.select(left[0]);
  }
  return left.length === 0;
}

/** @param {Desk} desk */
export function markFine(desk) {
  const isChat = desk.selected.claim?.verdict === "not_a_claim";
  give(desk, "Fine", desk.answer.blind ? "fine" : isChat ? "not_a_claim" : "supported");
  moveOn(desk);
}

/**
 * It agrees with the fault that was found. The digits name another.
 * @param {Desk} desk
 */
export function markWrong(desk) {
  const verdict = desk.selected.claim?.verdict;
  give(desk, "Wrong", isWrong(verdict) ? verdict : "unsupported");
  moveOn(desk);
}

/** @param {Desk} desk */
export function markTheRestFine(desk) {
  const { blind } = desk.answer;
  desk.work.setLabel("The rest are fine", unlabelled(desk), blind ? "fine" : "supported", { inferred: !blind });
  desk.draw();
}

/**
 * The same key takes the label back.
 * @param {Desk} desk
 */
export function toggleLabel(desk, label) {
  const own = desk.work.ownLabel(desk.selected);
  const takenBack = own?.label === label && !own.inferred;
  give(desk, takenBack ? "Label taken back" : VERDICTS[label].name, takenBack ? null : label);
  if (takenBack || !desk.answer.blind) return;
  if (label === "wrong_source" && desk.answer.sources.length) openRightSource(desk, () => moveOn(desk));
  else moveOn(desk);
}

/** @param {Desk} desk */
export function undoLabelling(desk) {
  const { name, targets } = desk.work.undoStep();
  desk.toast(`Undone: ${name}.`);
  desk.select(targets[0]);
}

/** @param {Desk} desk */
function give(desk, name, label) {
  desk.work.setLabel(name, [desk.selected], label);
  desk.draw();
}

/** @param {Desk} desk */
function moveOn(desk) {
  const order = toCheck(desk).map((target) => target.id);
  const left = unchecked(desk);
  const next = left.find((target) => order.indexOf(target.id) > order.indexOf(desk.selected.id)) ?? left[0];
  if (next) desk.select(next);
}
