// The released text with footnotes to its sources.
import { button, download, h } from "../shared/dom.js";
import { offsetsOf } from "../shared/spans.js";

/**
 * @param {Desk} desk
 * @param {Citations} citations
 */
export function openCitations(desk, { markdown, spans, sources }) {
  const { answer } = desk;
  const save = () => download(markdown, answer.name, "-cited.md");
  const footnote = ({ number, name, url }) => {
    const quotes = spans.filter((span) => span.number === number).flatMap((span) => span.evidence);
    return h(
      "li",
      h("b", { dir: "auto" }, name),
      url && h("span.sd-muted", ` ${url}`),
      [...new Set(quotes.map((quote) => quote.text))].map((text) => h("p.quote", { dir: "auto" }, text)),
    );
  };
  const content = [
    h(".released-text", { dir: "auto", tabindex: 0 }, withNumbers(answer.released_text ?? answer.text, spans)),
    sources.length
      ? h("ol.footnotes.scrolls", { tabindex: 0 }, sources.map(footnote))
      : h("p.sd-muted", "No claim in it rests on a source that can be cited."),
    h(
      "footer",
      h("span.sd-muted", "The Markdown names each source and quotes none."),
      button("Download as Markdown", "D", save, { kind: "primary" }),
    ),
  ];
  desk.openSheet("Citations", content, { kind: "medium", keys: { d: save } });
}

/**
 * @param {string} text
 * @param {Citations["spans"]} spans In the order of their ends.
 */
function withNumbers(text, spans) {
  const local = spans.map(offsetsOf(text).local);
  const ends = [...new Set([...local.map((span) => span.end), text.length])];
  return ends.map((end, at) => {
    const numbers = new Set(local.filter((span) => span.end === end).map((span) => span.number));
    return [text.slice(ends[at - 1] ?? 0, end), Array.from(numbers, (number) => h("sup", `[${number}]`))];
  });
}
