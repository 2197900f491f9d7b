const UNITS = ["B", "KB", "MB", "GB", "TB"];

export const DAY_MS = 24 * 60 * 60 * 1000;

export function formatBytes(bytes: number): string {
  const power = Math.min(UNITS.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${UNITS[power]}`;
}

/** Such as `1 file` or `2 files`. */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`;
}

/** Reads a size such as `500MB`, `1.5g` or `4096`. A kilobyte is 1,024 bytes. */
export function parseBytes(text: string): number | undefined {
  const [, number, prefix = ""] = /^(\d+(?:\.\d+)?) ?(?:([KMGT])(?:i?B)?|B)?$/i.exec(text.trim()) ?? [];
  if (number === undefined) return undefined;
  return Math.floor(Number(number) * 1024 ** UNITS.indexOf(`${prefix.toUpperCase()}B`));
}

/** The first few names, and how many more there are: `a, b, c and 4 more`. */
export function namesOf(names: readonly string[], most = 3): string {
  const rest = names.length - most;
  return rest > 1 ? `${names.slice(0, most).join(", ")} and ${rest} more` : names.join(", ");
}

/** Like `namesOf`, but never past `most`, and it describes only those that it lists: `a, b, and 1 more`. */
export function listAtMost<Item>(
  items: readonly Item[],
  most: number,
  describe: (item: Item) => string,
): string {
  const listed = items.slice(0, most).map((item) => describe(item));
  return [...listed, ...(items.length > most ? [`and ${items.length - most} more`] : [])].join(", ");
}

/** Such as `$12.40` or `$0.0031`. */
export function formatCost(dollars: number): string {
  return `$${dollars.toFixed(dollars > 0 && dollars < 0.01 ? 4 : 2)}`;
}
