// Runs the built CLI as an ordinary user. Root first loads all code, which another user may be unable to read.
const { createRequire } = require("node:module");

const NOBODY = 65_534;
const program = process.argv.splice(1, 2, process.argv[2])[1];

if (process.getuid() === 0) {
  const fs = require("node:fs");
  const [{ existsSync }, load] = [fs, createRequire(program)];
  // A store is the first thing that a command looks for once its code is loaded.
  fs.existsSync = (path) => {
    if (process.getuid() === 0 && String(path).startsWith(process.env.AGENTDIFF_HOME)) {
      process.setgroups([]);
      process.setgid(NOBODY);
      process.setuid(NOBODY);
    }
    return existsSync(path);
  };
  load(program);
} else require(program);
