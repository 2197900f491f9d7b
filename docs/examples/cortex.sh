#!/bin/sh
# Records a good run and a bad one, and consults memory about each. Run this in an empty folder.
mkdir src
echo 'timeout = 30' > src/login.py
agentdiff policy init > /dev/null
agentdiff run --task "Fix the login timeout" -- sh -c 'echo timeout = 120 > src/login.py' > /dev/null
agentdiff run --task "Update the parser" --fail-on never -- touch .env > /dev/null

agentdiff cortex memory search "why was the last run denied?"
agentdiff cortex context pack --task "how did we stop logins timing out?"
