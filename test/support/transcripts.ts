/** A call for `runOf`. Arguments and results that are not strings are written as JSON. */
export const call = (tool, args: unknown = {}, result: unknown = "ok", more = {}) => ({
  tool,
  args,
  result,
  ...more,
});

const payload = (value) =>
  value?.blob ? value : { text: typeof value === "string" ? value : JSON.stringify(value) };

/** One side of a comparison. A nested list holds the calls of one turn, and a null result is a missing one. */
export function runOf(turns, answer = "done") {
  const events = turns.flatMap((calls, turn) =>
    [calls].flat().flatMap(({ tool, args, result, status = "ok", parent_call, digest }, at) => {
      const call_id = `${turn}.${at}`;
      const returned = { type: "tool.returned", data: { call_id, status, result: payload(result), digest } };
      return [
        { type: "tool.requested", data: { call_id, tool, args: payload(args), turn, parent_call } },
        ...(result === null ? [] : [returned]),
      ];
    }),
  );
  events.push({ type: "message.recorded", data: { role: "assistant", content: payload(answer) } });
  return { source: "run", format: "generic", events, warnings: [] };
}
