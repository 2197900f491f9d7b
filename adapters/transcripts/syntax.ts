/** Why text is not JSON, without the quotation that V8 adds, and how many lines come before the fault. */
export function describeFault(error: SyntaxError, text: string): { cause: string; lines: number } {
  return {
    cause: error.message
      .replace(/( in JSON)? at position.*|, (\.\.\.)?".*/s, "")
      .replace(/\p{Cc}/gu, (char) => JSON.stringify(char).slice(1, -1)),
    lines: linesBefore(text, faultOffset(error, text)),
  };
}

/** V8 gives a position for most faults, and for an unexpected token the ten characters on each side. */
function faultOffset(error: SyntaxError, text: string): number {
  const position = /at position (\d+)/.exec(error.message)?.[1];
  if (position !== undefined) return Number(position);
  const context = /, \.\.\."(.*)"(?:\.\.\.)? is not valid JSON$/s.exec(error.message)?.[1];
  if (context !== undefined) return text.indexOf(context) + 10;
  return error.message.includes("end of JSON") ? text.trimEnd().length : 0;
}

export function linesBefore(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length - 1;
}
