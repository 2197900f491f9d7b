// Records a command in the current project, and undoes what the policy did not allow.
import { findProject, rollback, runCommand } from "agentdiff-journal";

const project = findProject();
const run = await runCommand(project, process.argv.slice(2), { task: "Update the parser" });
for (const { decision, change_type, path } of run.changes) console.log(decision, change_type, path);

if (run.safety_outcome === "deny") {
  const { actions, conflicts } = await rollback(project, run.run_id, { undo: "safe-only" });
  console.log(`undid ${actions.length}, with ${conflicts.length} conflicts`);
}
