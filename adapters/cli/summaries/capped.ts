/** At most about `most` lines, and then a count of the rest. `lister` says where they are: "--json lists". */
export function capped(lines: string[], most: number, lister: string): string[] {
  return lines.length <= most + 1 ? lines : [...lines.slice(0, most), moreLine(lines.length - most, lister)];
}

export function moreLine(count: number, lister: string): string {
  return `  ... and ${count} more, which ${lister}`;
}
