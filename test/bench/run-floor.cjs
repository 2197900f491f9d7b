// The least that a wrapper in Node must do: lstat each file, run the command, and lstat each file again.
// Usage: node run-floor.cjs LIST COMMAND, where LIST holds the files' paths, one on each line.
const { execSync } = require("node:child_process");
const { lstatSync, readFileSync } = require("node:fs");

const [list, command] = process.argv.slice(2);
const paths = readFileSync(list, "utf8").split("\n");
for (const path of paths) lstatSync(path);
execSync(command);
for (const path of paths) lstatSync(path);
