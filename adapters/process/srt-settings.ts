import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { errnoOf, JournalError, messageOf } from "../../journal/errors.js";
import { type SandboxPlan, SRT_GLOB } from "../../projections/sandbox.js";

// Only what is added to is checked here. srt judges the rest, which passes through.
const settingsSchema = z.looseObject({
  filesystem: z
    .looseObject({
      allowWrite: z.array(z.string()).default([]),
      denyWrite: z.array(z.string()).default([]),
      disabled: z.boolean().optional(),
    })
    .prefault({}),
});
export type SrtSettings = z.infer<typeof settingsSchema>;

export function readSrtSettings(file: string): SrtSettings {
  const refuse = (cause: string): JournalError =>
    new JournalError("bad-input", `The srt settings in ${file} cannot be used: ${cause}.`, {
      hint: "Mend the file, or leave out --srt-settings to derive them from the policy.",
    });
  let json: unknown;
  try {
    json = JSON.parse(new TextDecoder().decode(readFileSync(file)));
  } catch (error) {
    throw refuse(errnoOf(error) === "ENOENT" ? "there is no such file" : messageOf(error));
  }
  const { data, error } = settingsSchema.safeParse(json);
  if (!data)
    throw refuse(
      error.issues.map(({ path, message }) => `${path.join(".") || "the file"}: ${message}`)[0] ?? "",
    );
  if (data.filesystem.disabled) throw refuse("with filesystem.disabled the agent could write to the store");
  return data;
}

export function settingsFromPlan({ allowWrite, denyWrite }: SandboxPlan, root: string): SrtSettings {
  const absolute = (path: string): string => literal(join(root, path));
  return {
    network: { allowedDomains: [], deniedDomains: [] },
    filesystem: { denyRead: [], allowWrite: allowWrite.map(absolute), denyWrite: denyWrite.map(absolute) },
  };
}

/** In srt a denial beats any permission, so these paths are closed whatever else the settings open. */
export function withPaths(settings: SrtSettings, paths: { open: string[]; closed: string[] }): SrtSettings {
  const { filesystem } = settings;
  return {
    ...settings,
    filesystem: {
      ...filesystem,
      allowWrite: [...filesystem.allowWrite, ...paths.open.map(literal)],
      denyWrite: [...filesystem.denyWrite, ...paths.closed.map(literal)],
    },
  };
}

export function literal(path: string): string {
  if (!SRT_GLOB.test(path)) return path;
  throw new JournalError("launch", `srt would take ${path} for a glob and not apply its rule.`, {
    hint: "Move it to a path without *, ?, [ or ].",
  });
}
