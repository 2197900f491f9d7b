#!/bin/sh
# Plays an agent whose first call does damage, and undoes only that one. Run this in an empty folder.
mkdir docs src
echo guide > docs/guide.md

serial=0
call() {
  serial=$((serial + 1))
  event='"session_id":"demo","tool_name":"Bash","tool_use_id":"'$serial'","tool_input":{"command":"'$1'"}'
  echo "{\"hook_event_name\":\"PreToolUse\",$event}" | agentdiff hooks handle claude
  sh -c "$1"
  echo "{\"hook_event_name\":\"PostToolUse\",$event}" | agentdiff hooks handle claude
}
call "rm -r docs"
call "touch src/fix.js"

agentdiff steps latest
agentdiff rollback latest --step 1 > /dev/null
agentdiff blame docs
