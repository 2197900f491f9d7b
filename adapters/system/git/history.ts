import type { GitHistory } from "../../../journal/storage/git-port.js";
import { stashedPaths } from "./commit-log.js";
import { findLostCommits } from "./lost-commits.js";
import { isBroken, missingObjects } from "./objects.js";
import { countPushed, findRewrittenRemotes } from "./remotes.js";
import { findRepository } from "./repository.js";
import { readRepository, submodulesOf } from "./state.js";
import { editIndex, readIndex, updateRefs, writeStash } from "./write.js";

export const gitHistory: GitHistory = {
  findRepository,
  readRepository,
  submodulesOf,
  findLostCommits,
  findRewrittenRemotes,
  countPushed,
  stashedPaths,
  isBroken,
  missingObjects,
  readIndex,
  updateRefs,
  writeStash,
  editIndex,
};
