// A label is a story's key, a function that picks the right runs from all (oldest first), or null where nothing
// should be found.
export const touching = (path) => (runs) =>
  runs.filter(({ changes }) => changes.some((one) => one.slice(2) === path));
export const between = (from, to) => (runs) => runs.filter(({ at }) => at >= from && at < to);
