import { createRequire } from "node:module";

/** Loads a bundle that the build made, by its name under "imports" in package.json. `Bundle` is its source's type. */
export function loadBundled<Bundle>(name: `#${string}`): Bundle {
  // oxlint-disable-next-line typescript/no-unsafe-return -- `require` has no types, and the file is our own.
  return createRequire(import.meta.url)(name);
}
