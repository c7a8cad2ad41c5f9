// Every key of the review page. A key that does not apply to the answer on screen is absent, and so is its button.
import { repeating } from "../shared/screen.js";
import { LABELS } from "./claim.js";
import { openConversation, openHistory, openKeys, openRecent } from "./details.js";
import { openRawTrace, openSources } from "./reader.js";
import { openEscalate, openNote, openRelease, openReopen, openRightSource } from "./sheets.js";
import { sourceName } from "./source_panel.js";

export function commands(desk) {
  const { answer, view } = desk;
  const showing = (type, open) => async () => {
    const reply = await desk.ask(type);
    if (!reply.error && desk.answer === answer && !desk.moving) open(desk, reply.result);
  };
  return {
    "?": () => openKeys(desk),
    q: () => desk.openQueue(),
    b: showing("recent", openRecent),
    u: view.last && (() => desk.move("undo", { review_id: view.last.review_id })),
    ...(answer && { ...deciding(desk), ...labelling(desk), ...looking(desk, showing) }),
  };
}

function deciding(desk) {
  const { can } = desk.answer;
  const settled = (action) => () => desk.ready && action();
  const labelled = (action) => settled(() => desk.requireLabels() && action());
  return {
    a: can.decide && labelled(() => desk.decide("block")),
    o: can.decide && labelled(() => openRelease(desk)),
    e: can.escalate && settled(() => openEscalate(desk)),
    r: can.repair ? settled(() => desk.move("repair")) : can.retry && settled(() => desk.move("retry")),
    p: can.reopen && (() => openReopen(desk)),
    s: can.advance && settled(() => desk.move("skip")),
  };
}

function labelling(desk) {
  const { answer, selected } = desk;
  if (!answer.can.label) return {};
  return {
    ...(selected && Object.fromEntries(LABELS.map((label, index) => [index + 1, () => desk.label(label)]))),
    w: selected && answer.sources.length > 0 && (() => openRightSource(desk)),
    f: answer.blind && (() => desk.markTheRestFine()),
    n: answer.can.decide && (() => openNote(desk)),
  };
}

function looking(desk, showing) {
  const { answer, selected } = desk;
  const [next, previous] = [1, -1].map((by) => repeating(() => desk.stepClaim(by)));
  const titles = () => Object.fromEntries(answer.sources.map((source) => [source.id, sourceName(source)]));
  const hasSources = answer.sources.length > 0;
  return {
    j: next,
    k: previous,
    l: answer.claims.some((claim) => claim.held && claim !== selected?.claim) && repeating(() => desk.stepToHeld()),
    arrowdown: next,
    arrowup: previous,
    arrowright: hasSources && repeating(() => desk.stepSource(1)),
    arrowleft: hasSources && repeating(() => desk.stepSource(-1)),
    v: hasSources && (() => openSources(desk)),
    "/": hasSources && (() => openSources(desk, { search: true })),
    c: !answer.blind && selected?.claim && (() => desk.ask("scores", { claim: selected.position, titles: titles() })),
    h: !answer.blind && showing("history", openHistory),
    t: showing("conversation", openConversation),
    x: showing("raw", openRawTrace),
  };
}
