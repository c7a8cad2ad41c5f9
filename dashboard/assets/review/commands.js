// Every key of the review page. A key that does not apply to the answer on screen is absent, and so is its button.
import { scrollByPage } from "../shared/dom.js";
import { repeating } from "../shared/screen.js";
import {
  markFine,
  markTheRestFine,
  markWrong,
  nextStep,
  requireChecked,
  toCheck,
  toggleLabel,
  undoLabelling,
  unlabelled,
} from "./checking.js";
import { openCitations } from "./citations.js";
import { LABELS } from "./claims.js";
import { openConversation, openHistory, openKeys, openRecent } from "./details.js";
import { proposeFact } from "./facts.js";
import { openRawTrace, openSources } from "./reader.js";
import { openEscalate, openNote, openRelease, openReopen, openRightSource } from "./sheets.js";

/** @param {Desk} desk */
export function commands(desk) {
  const { answer, view } = desk;
  const always = {
    "?": () => openKeys(desk),
    q: () => desk.openQueue(),
    b: showing(desk, "recent", openRecent),
    u: view.last && desk.settled(() => desk.undo()),
  };
  if (!answer) return always;
  const step = desk.repair.shown ? inRepair(desk) : { ...labelling(desk), ...stepping(desk) };
  return { ...always, ...deciding(desk), ...looking(desk), ...step };
}

/** @param {Desk} desk */
function showing(desk, type, open) {
  const { answer } = desk;
  return async () => {
    const reply = await desk.ask(type);
    if (!reply.error && desk.answer === answer && !desk.moving) open(desk, reply.result);
  };
}

/** @param {Desk} desk */
function deciding(desk) {
  const { can, blind, repair_id } = desk.answer;
  const moving = (type) => desk.settled(() => desk.move(type));
  const labelled = (action) => desk.settled(() => (!blind || requireChecked(desk)) && action());
  const repair = desk.repair.shown?.id ?? repair_id;
  return {
    a: can.decide && labelled(() => desk.decide("block")),
    o: can.decide && labelled(() => openRelease(desk)),
    e: can.escalate && desk.settled(() => openEscalate(desk)),
    r: can.repair ? moving("repair") : can.retry && moving("retry"),
    i: repair && (() => desk.open("repairs", { repair })),
    p: can.reopen && (() => openReopen(desk)),
    s: can.advance && moving("skip"),
    n: can.decide && (() => openNote(desk)),
  };
}

/** @param {Desk} desk */
function inRepair(desk) {
  const { repair } = desk;
  return {
    enter: repair.shown.can.approve && desk.settled(() => repair.release()),
    escape: () => repair.leave(),
    u: () => repair.leave(),
    o: null,
  };
}

/** @param {Desk} desk */
function labelling(desk) {
  const { answer, selected, work } = desk;
  if (!answer.can.decide) return {};
  const step = nextStep(desk);
  const ofSelected = selected && {
    ...Object.fromEntries(LABELS.map((label, index) => [index + 1, desk.settled(() => toggleLabel(desk, label))])),
    g: desk.settled(() => markFine(desk)),
    d: desk.settled(() => markWrong(desk)),
    y: selected.claim?.held && desk.settled(() => proposeFact(desk)),
    w: answer.sources.length > 0 && (() => openRightSource(desk)),
  };
  return {
    ...ofSelected,
    ...(work.steps.length > 0 && { u: () => undoLabelling(desk) }),
    f: unlabelled(desk).length > 0 && desk.settled(() => markTheRestFine(desk)),
    enter: step && desk.settled(step.run),
  };
}

/** @param {Desk} desk */
function stepping(desk) {
  const { answer, selected, sources } = desk;
  const [next, previous] = [1, -1].map((by) => repeating(() => desk.stepThrough(desk.work.targets, by)));
  const withSources = (action) => answer.sources.length > 0 && repeating(action);
  const titles = () => Object.fromEntries(answer.sources.map((source) => [source.id, source.name]));
  return {
    j: next,
    k: previous,
    arrowdown: next,
    arrowup: previous,
    l: repeating((event) => desk.stepThrough(toCheck(desk), event?.shiftKey ? -1 : 1)),
    arrowright: withSources(() => sources.stepSource(1)),
    arrowleft: withSources(() => sources.stepSource(-1)),
    ".": withSources(() => sources.stepEvidence(1)),
    ",": withSources(() => sources.stepEvidence(-1)),
    pagedown: withSources((event) => sources.scroll(1, event.shiftKey)),
    pageup: withSources((event) => sources.scroll(-1, event.shiftKey)),
    c: !answer.blind && selected?.claim && (() => desk.ask("scores", { claim: selected.position, titles: titles() })),
  };
}

/** @param {Desk} desk */
function looking(desk) {
  const { answer, slots } = desk;
  const hasSources = answer.sources.length > 0;
  return {
    m: () => desk.toggleRaw(),
    " ": repeating((event) => scrollByPage(slots.columns.querySelectorAll(".answer-pane"), event.shiftKey ? -1 : 1)),
    v: hasSources && (() => openSources(desk)),
    "/": hasSources && (() => openSources(desk, { search: true })),
    h: !answer.blind && showing(desk, "history", openHistory),
    z: answer.state === "released" && showing(desk, "citations", openCitations),
    t: showing(desk, "conversation", openConversation),
    x: showing(desk, "raw", openRawTrace),
  };
}
