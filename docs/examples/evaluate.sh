#!/bin/sh
# An agent that was asked to fix the parser also edits two other files. Run this in an empty folder.
mkdir -p src/parser
agentdiff run --task "Fix the parser" -- sh -c '
  echo fixed > src/parser/lexer.js
  echo {} > package.json
  echo notes > scratch.txt' > /dev/null
agentdiff evaluate latest --target "src/parser/**"
