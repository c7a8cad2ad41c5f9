// "Always true in this project": the claim is fine here, and is proposed as a standing fact.
import { markFine } from "./checking.js";

/** @param {Desk} desk */
export function proposeFact(desk) {
  const { text } = desk.selected.claim;
  markFine(desk);
  return desk.ask("propose_fact", { text });
}
