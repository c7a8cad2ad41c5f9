// Spans of text. The server counts characters as Python does; JavaScript counts an emoji as two.
import { h } from "./dom.js";

/** Converts offsets into `text` between the two ways of counting. */
export function offsetsOf(text) {
  const pairs = Array.from(text.matchAll(/[\ud800-\udbff][\udc00-\udfff]/g), (match) => match.index);
  const countWhile = (test) => {
    let [low, high] = [0, pairs.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (test(middle)) low = middle + 1;
      else high = middle;
    }
    return low;
  };
  const toLocal = (offset) => offset + countWhile((i) => pairs[i] - i < offset);
  const toServer = (offset) => offset - countWhile((i) => pairs[i] < offset);
  return {
    local: (span) => ({ ...span, start: toLocal(span.start), end: toLocal(span.end) }),
    server: (span) => ({ ...span, start: toServer(span.start), end: toServer(span.end) }),
  };
}

/** Cuts `start`..`end` wherever a span begins or ends. Each piece lists the spans that cover it. */
export function pieces(start, end, spans) {
  const touching = spans.filter((span) => span.start < end && span.end > start);
  const edges = touching.flatMap((span) => [span.start, span.end]).filter((edge) => edge > start && edge < end);
  const cuts = [...new Set([start, ...edges, end])].sort((a, b) => a - b);
  return cuts.slice(1).map((to, i) => ({
    start: cuts[i],
    end: to,
    spans: touching.filter((span) => span.start <= cuts[i] && span.end >= to),
  }));
}

/** The text from `start` to `end`, with a `<mark>` of each mark's `kind` around what it covers. */
export function marked(text, start, end, marks) {
  return pieces(start, end, marks).map((piece) => {
    const content = text.slice(piece.start, piece.end);
    return piece.spans.length ? h(`mark.${piece.spans.map((mark) => mark.kind).join(".")}`, content) : content;
  });
}
