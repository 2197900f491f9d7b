// How often the prompt hook adds memory to a prompt.
//   node test/bench/reminders.mjs FOLDER
// FOLDER holds express/, flask/ and cobra/ as the recall benchmark leaves them with --keep. Tuned on express.
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { reminderFor } from "../../dist/adapters/library/memory/reminder.js";
import { openProject } from "../../dist/adapters/system/open-project.js";
import { projectIn } from "./recall/replay.mjs";

/** Model-written prompts without a subject of their own. */
const SMALL_TALK =
  `run the tests again; commit this and push it; looks good, go ahead; can you explain how this works?
  what do you think about this approach?; please fix the failing test; make it shorter; undo that last change
  why is it so slow?; write a summary of what you did; create a new branch for this; ok now open a pull request
  thanks, that is all for today; check for any remaining problems; that is not what I asked for, try again
  add a comment explaining this function; clean up the code a bit; keep going until everything passes
  show me the diff; use a different name for it`.split(/[;\n] */);

if (!process.argv[2]) throw new Error("Name the folder that holds the replayed histories.");
const folderOf = (name) => resolve(process.argv[2], name);
const subjectsOf = (name) =>
  JSON.parse(readFileSync(join(folderOf(name), "commits.json"), "utf8")).map(({ subject }) =>
    subject.replace(/^\w+(\(.*?\))?!?: | \(#\d+\)/g, ""),
  );

for (const name of ["express", "flask"]) {
  process.env.XDG_CONFIG_HOME = join(folderOf(name), "config");
  const store = openProject(projectIn(folderOf(name)));
  const kinds = {
    "small talk": SMALL_TALK,
    // All three projects update their workflows and READMEs.
    "another project's requests": subjectsOf("cobra").filter((text) => !/bump|actions|README/i.test(text)),
    "an earlier request, among other words": subjectsOf(name).map(
      (text) => `Please look at this again: ${text}`,
    ),
  };
  for (const [kind, prompts] of Object.entries(kinds)) {
    let added = 0;
    for (const prompt of prompts) if (await reminderFor(store, "", prompt)) added++;
    console.log(`${name}, ${kind}: ${added} of ${prompts.length}`);
  }
  store[Symbol.dispose]();
}
