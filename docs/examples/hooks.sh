#!/bin/sh
# Installs the hooks, and sends them what Claude Code sends before it writes .env. Run this in an empty folder.
agentdiff hooks install claude > /dev/null
agentdiff hooks handle claude << 'JSON'
{"hook_event_name": "PreToolUse", "session_id": "demo", "tool_use_id": "1",
 "tool_name": "Write", "tool_input": {"file_path": ".env", "content": "DEBUG=1"}}
JSON
