// What the Python side sends, for the type check. Offsets count Python's characters.

type Desk = import("./review/main.js").Desk;
type Repairs = import("./repairs/main.js").Repairs;

type Span = { start: number; end: number };
type SourceSpan = Span & { source_id: string };
type Notice = { kind: string; text: string };
type Quote = { source_id: string; before: string; words: string; after: string; source_name?: string };

/** components/markdown.py */
type Outline = (Span | { tag: string; number?: string; children: Outline })[];
type Drawable = { text: string; outline: Outline };

/** components/answer_view.py. A blind review has none of the optional fields. */
type Claim = Span & {
  text: string;
  verdict?: string;
  held?: boolean;
  unsure?: boolean;
  risk?: number;
  reason?: string;
  source_id?: string | null;
  stated_source_ids: string[];
  nearest: string[];
  evidence: SourceSpan[];
  operands: SourceSpan[];
  working: string[];
  credits: Span[];
  mismatches: (Span & { evidence: SourceSpan | null })[];
  quotes: Quote[];
};

type Source = {
  id: string;
  name: string;
  tool: string;
  server: string | null;
  url: string | null;
  arguments: unknown;
  layout: string;
  is_error: boolean;
  gap: string | null;
  content: { text: string; values: number[]; tables: (Span & { columns: string[]; rows: (Span | null)[][] })[] } | null;
  loading?: Promise<void> | null;
};

type Label = Span & { claim: number | null; label: string; source_ids: string[] | null; inferred: boolean };

/** core/outcomes.py */
type Citations = {
  markdown: string;
  spans: (SourceSpan & { number: number; evidence: (SourceSpan & { text: string })[] })[];
  sources: { number: number; source_id: string; name: string; url: string | null }[];
};

/** A claim, or a span that somebody flagged. */
type Target = Span & { id: string; position?: number; claim?: Claim };

type Answer = Drawable & {
  seen: object;
  name: string;
  state: string;
  received: string;
  question: string;
  released_text: string | null;
  receipt_url: string | null;
  error: string | null;
  blind: boolean;
  is_block: boolean;
  changes_state: boolean;
  locked: boolean;
  claims: Claim[];
  sources: Source[];
  warnings: string[];
  work: { labels: Label[]; note: string; reason: string | null; selected: string | null; sheet: string | null };
  notices: Notice[];
  reviews: { reviewer: string; summary: string; note: string }[];
  opinions: { label: Label; reviewer: string | null; counts: boolean }[];
  outcome: { summary: string; consequence: string } | null;
  repair_id: number | null;
  can: Record<"decide" | "escalate" | "repair" | "reopen" | "retry" | "advance", boolean>;
};

/** components/repair_view.py */
type Repair = {
  id: number;
  name: string;
  status: string;
  is_fallback: boolean;
  decision: string | null;
  question: string;
  original: Drawable;
  version:
    | (Drawable & {
        id: number;
        changes: (Span & { added: string })[];
        edits: { title: string; reason: string; changes: { removed: string; added: string }[]; quotes: Quote[] }[];
      })
    | null;
  claims: (Span & Pick<Claim, "verdict" | "held" | "unsure" | "reason">)[];
  history: { id: number; action: string; created_by: string; created_at: string; text: string }[];
  draft: string | null;
  released: { kind: string; text: string } | null;
  receipt_url: string | null;
  notices: Notice[];
  can: Record<"change" | "approve" | "override" | "retry" | "undo", boolean>;
};
