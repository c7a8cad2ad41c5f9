// Draws the tree that components/markdown.py makes. Only these elements are built, and none of them loads anything.
import { h } from "./dom.js";
import { offsetsOf } from "./spans.js";

const PLAIN_TAGS = "p br hr em strong s code pre small blockquote ul ol li table thead tbody tr th td".split(" ");
const OTHER_TAGS = { link: "span.link", destination: "span.destination" };

/**
 * `drawLeaf` draws each span of the text that is shown. It is also told where the next one starts, so that what lies
 * in the markup between them has a place. Offsets count as JavaScript does.
 * @param {Drawable} drawable
 * @param {boolean} raw Whether to show the text as it was written.
 * @param {(leaf: Span & {next: number, isFirst: boolean}) => any} drawLeaf
 */
export function drawMarkdown({ text, outline }, raw, drawLeaf = ({ start, end }) => text.slice(start, end)) {
  if (raw)
    return h(".markdown.raw", { dir: "auto" }, drawLeaf({ start: 0, end: text.length, next: Infinity, isFirst: true }));
  const offsets = offsetsOf(text);
  const leavesOf = (node) => (node.tag ? node.children.flatMap(leavesOf) : [offsets.local(node)]);
  const leaves = outline.flatMap(leavesOf);
  let drawn = 0;
  const draw = (node) => {
    if (node.tag) return h(selectorFor(node.tag), { value: node.number || null }, node.children.map(draw));
    drawn += 1;
    return drawLeaf({ ...leaves[drawn - 1], next: leaves[drawn]?.start ?? Infinity, isFirst: drawn === 1 });
  };
  return h(".markdown", { dir: "auto" }, outline.map(draw));
}

function selectorFor(tag) {
  if (/^h\d$/.test(tag)) return `p.heading.${tag}`;
  return PLAIN_TAGS.includes(tag) ? tag : (OTHER_TAGS[tag] ?? "span");
}
