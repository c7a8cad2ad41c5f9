// A source's text as blocks to draw: lines of prose, fields, and rows of tables. Each keeps its offsets.

const LONGEST_BLOCK = 1500;
const WIDEST_TABLE = 6;
const LONGEST_CELL = 60;
const LONGEST_BESIDE_KEY = 160;
const ROWS_A_BLOCK = 25;

export function blocksOf(text, layout) {
  const lines = linesOf(text);
  return layout === "record" ? withTables(text, fieldsOf(text, lines)) : lines;
}

/** A line with neither key nor dash carries on the value above it, which is then set under its key. */
function fieldsOf(text, lines) {
  let owner = null;
  return lines.map((line) => {
    const field = fieldOf(text, line);
    if (!owner || (!line.continued && (field.key || field.item))) return (owner = field);
    owner.long = true;
    return { ...line, kind: "field", continued: true, depth: owner.depth, value: line };
  });
}

/** A very long line is cut, so that drawing a part of it never means laying out all of it. */
function linesOf(text) {
  const lines = [];
  for (let start = 0; start < text.length; ) {
    const found = text.indexOf("\n", start);
    const end = found < 0 ? text.length : found;
    let from = start;
    do {
      const to = end - from > LONGEST_BLOCK ? cutNear(text, from) : end;
      lines.push({ kind: "prose", start: from, end: to, continued: from > start });
      from = to;
    } while (from < end);
    start = end + 1;
  }
  return lines;
}

function cutNear(text, from) {
  const part = text.slice(from, from + LONGEST_BLOCK);
  const gap = [". ", " "].map((mark) => part.lastIndexOf(mark) + mark.length).find((end) => end > LONGEST_BLOCK / 2);
  return from + (gap ?? LONGEST_BLOCK - (/[\ud800-\udbff]$/.test(part) ? 1 : 0));
}

/** Records arrive as indented `key: value` lines, with `- ` before each item of a list. */
function fieldOf(text, line) {
  const [whole, lead, key] = /^((?: |- )*)(?:([^:]{1,60}):(?: |$))?/.exec(text.slice(line.start, line.end));
  const keyStart = line.start + lead.length;
  return {
    ...line,
    kind: "field",
    depth: lead.length >> 1,
    item: lead.includes("-"),
    long: line.end - line.start - whole.length > LONGEST_BESIDE_KEY,
    key: key && { start: keyStart, end: keyStart + key.length },
    value: { start: line.start + whole.length, end: line.end },
  };
}

/** Neighbouring list items with the same few, short fields read better as rows. */
function withTables(text, fields) {
  const blocks = [];
  for (let at = 0; at < fields.length; ) {
    const first = rowAt(text, fields, at);
    const rows = [];
    for (let row = first; row && row.shape === first.shape && rows.length < ROWS_A_BLOCK; ) {
      rows.push(row.cells);
      row = rowAt(text, fields, at + rows.length * first.cells.length);
    }
    if (rows.length > 1) blocks.push({ kind: "table", depth: fields[at].depth, start: fields[at].start, end: rows.at(-1).at(-1).end, rows });
    else blocks.push(fields[at]);
    at += rows.length > 1 ? rows.length * first.cells.length : 1;
  }
  return blocks;
}

function rowAt(text, fields, at) {
  if (!fields[at]?.item) return null;
  const { depth } = fields[at];
  const inItem = (field) => field && (field.continued || field.depth > depth || (field.depth === depth && !field.item));
  const cells = [fields[at]];
  while (cells.length <= WIDEST_TABLE && inItem(fields[at + cells.length])) cells.push(fields[at + cells.length]);
  const fits = (cell) => cell.key && cell.depth === depth && cell.value.end - cell.value.start <= LONGEST_CELL;
  if (cells.length < 2 || cells.length > WIDEST_TABLE || !cells.every(fits)) return null;
  return { cells, shape: JSON.stringify([depth, cells.map((cell) => text.slice(cell.key.start, cell.key.end))]) };
}
