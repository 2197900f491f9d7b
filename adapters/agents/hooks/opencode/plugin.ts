// The plugin that "hooks install opencode" writes. The build makes one file of this folder, which needs no package.
// It passes OpenCode's values on unchecked, since the hook command parses them.
import { server } from "./version-1.js";
import { setup } from "./version-2.js";

export default { id: "agentdiff", server, setup };
