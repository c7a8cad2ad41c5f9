// A source's text as blocks to draw: lines, fields and tables. The server says where the tables and the values are.

const LONGEST_BLOCK = 1500;
const LONGEST_BESIDE_KEY = 120;

/**
 * Every offset in the result counts as JavaScript does.
 * @param {Pick<Source, "layout" | "content">} source
 */
export function blocksOf({ layout, content }, offsets) {
  const { text } = content;
  const cells = (row) => row.map((cell) => cell && offsets.local(cell));
  const tables = new Map(
    content.tables
      .map(offsets.local)
      .map((table) => [table.start, { ...table, kind: "table", rows: table.rows.map(cells) }]),
  );
  const values = new Set(content.values.map((start) => offsets.local({ start, end: start }).start));
  const blocks = [];
  for (let start = 0; start < text.length; start = blocks.at(-1).end + 1) {
    if (tables.has(start)) blocks.push(tables.get(start));
    else blocks.push(...lineAt(text, start).map((line) => (layout === "record" ? asField(text, line, values) : line)));
  }
  return blocks;
}

/** A very long line is cut, so that drawing a part of it never means laying out all of it. */
function lineAt(text, start) {
  const found = text.indexOf("\n", start);
  const end = found < 0 ? text.length : found;
  const parts = [];
  let from = start;
  do {
    const to = end - from > LONGEST_BLOCK ? cutNear(text, from) : end;
    parts.push({ kind: "prose", start: from, end: to });
    from = to;
  } while (from < end);
  return parts;
}

function cutNear(text, from) {
  const part = text.slice(from, from + LONGEST_BLOCK);
  const gap = [". ", " "].map((mark) => part.lastIndexOf(mark) + mark.length).find((end) => end > LONGEST_BLOCK / 2);
  return from + (gap ?? LONGEST_BLOCK - (/[\ud800-\udbff]$/.test(part) ? 1 : 0));
}

/** Whatever stands between a line's indent and its value is its key. */
function asField(text, { start, end }, values) {
  const line = text.slice(start, end);
  const [lead] = /^(?: |- )*/.exec(line);
  const colon = Array.from(line.matchAll(/: /g)).find(({ index }) => values.has(start + index + 2))?.index;
  const heading = colon === undefined && /:(?: \|)?$/.exec(line);
  const keyEnd = heading ? heading.index : colon;
  return {
    kind: "field",
    start,
    end,
    depth: lead.length >> 1,
    item: lead.includes("-"),
    long: line.length - colon > LONGEST_BESIDE_KEY,
    key: keyEnd !== undefined && { start: start + lead.length, end: start + keyEnd },
    value: heading ? null : { start: start + (colon === undefined ? lead.length : colon + 2), end },
  };
}
