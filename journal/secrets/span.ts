export const REDACTED = "[REDACTED]";

/** Where a secret stands in a text. */
export interface Span {
  start: number;
  end: number;
  /** What takes its place, if not `REDACTED` as it is. */
  mask?: string;
}

/** Puts spans in order, and joins those that overlap. */
export function disjoint(spans: readonly Span[]): Span[] {
  const joined: Span[] = [];
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    const last = joined.at(-1);
    if (last && span.start < last.end) last.end = Math.max(last.end, span.end);
    else joined.push({ ...span });
  }
  return joined;
}

export function maskSpans(text: string, spans: readonly Span[]): string {
  let masked = "";
  let position = 0;
  for (const { start, end, mask = REDACTED } of disjoint(spans)) {
    masked += text.slice(position, start) + mask;
    position = end;
  }
  return masked + text.slice(position);
}

/** What a sticky pattern matches at `position`, or nothing. */
export function matchAt(sticky: RegExp, text: string, position: number): string {
  sticky.lastIndex = position;
  return sticky.exec(text)?.[0] ?? "";
}
