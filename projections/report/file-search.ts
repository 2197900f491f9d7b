// It imports nothing, so that a browser can run it too.

/** The files that match a search: by name first, then by folder, and last by what `textOf` gives, such as a diff. */
export function searchFiles<File extends { paths: readonly string[] }>(
  files: readonly File[],
  search: string,
  textOf?: (file: File) => string,
): File[] {
  const sought = search.trim().toLowerCase();
  const rankOf = (file: File): number => {
    const paths = file.paths.map((path) => path.toLowerCase());
    const names = paths.map((path) => path.slice(path.lastIndexOf("/") + 1));
    return [
      () => paths.some((path) => `/${path}`.endsWith(`/${sought}`)),
      () => names.some((name) => name.startsWith(`${sought}.`)),
      () => names.some((name) => name.includes(sought)),
      () => paths.some((path) => path.includes(sought)),
      () => textOf?.(file).toLowerCase().includes(sought),
    ].findIndex((fits) => fits());
  };
  if (sought === "") return [...files];
  return files
    .map((file) => ({ file, rank: rankOf(file) }))
    .filter(({ rank }) => rank >= 0)
    .sort((a, b) => a.rank - b.rank)
    .map(({ file }) => file);
}
