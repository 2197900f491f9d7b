name: AgentDiff Journal
description: Record and judge what an agent changes, or compare two of its transcripts, and keep the evidence.
branding:
  icon: git-pull-request
  color: gray-dark

inputs:
  command:
    description: The bash script to record. Give this, or baseline and candidate.
  task:
    description: With command, what the agent was asked to do.
  policy:
    description: With command, the policy file. By default, agentdiff.yaml.
  transcript:
    description: With command, the transcript file that it writes, to attach to the run.
  timeout:
    description: With command, the seconds after which it and its descendants are ended.
  with-contents:
    description: With command, true puts changed files and tool results in the capsule.
  baseline:
    description: The transcript or capsule to compare with.
  candidate:
    description: The transcript or capsule to judge.
  ignore-keys:
    description: With a comparison, globs for keys to leave out, separated by commas.
  fail-on:
    description: >-
      With command, never, review or deny (the default). With a comparison, any of rundiff's kinds,
      separated by commas (by default, new-surface).
  working-directory:
    description: The project's root. Other paths start from here.
    default: .
  output-directory:
    description: Where the evidence goes. By default, a new folder in the runner's temporary one.

outputs:
  status:
    description: The run's status, same or different for a comparison, or error.
    value: ${{ steps.judge.outputs.status }}
  exit-code:
    description: The exit code of the step.
    value: ${{ steps.judge.outputs.exit-code }}
  run-id:
    description: The id of the recorded run.
    value: ${{ steps.judge.outputs.run-id }}
  safety-outcome:
    description: The policy's verdict on the run, which is allow, review or deny.
    value: ${{ steps.judge.outputs.safety-outcome }}
  blast-radius:
    description: The run's score, from 0 to 100.
    value: ${{ steps.judge.outputs.blast-radius }}
  gates-met:
    description: The kinds in fail-on that a comparison met, separated by commas.
    value: ${{ steps.judge.outputs.gates-met }}
  directory:
    description: The folder that holds the files below.
    value: ${{ steps.judge.outputs.directory }}
  capsule:
    description: The run's signed capsule.
    value: ${{ steps.judge.outputs.capsule }}
  report:
    description: The HTML report.
    value: ${{ steps.judge.outputs.report }}
  sarif:
    description: The SARIF 2.1.0 log.
    value: ${{ steps.judge.outputs.sarif }}
  json:
    description: The result as JSON.
    value: ${{ steps.judge.outputs.json }}
  markdown:
    description: The job summary as a file, for a comment.
    value: ${{ steps.judge.outputs.markdown }}

runs:
  using: composite
  steps:
    # The build happens in a copy, because the action's checkout may be the very project that is observed.
    - id: build
      name: Build agentdiff
      shell: bash
      run: |
        node -e 'const [major, minor] = process.versions.node.split(".").map(Number); process.exit(major * 1000 + minor >= 20019 ? 0 : 1)' ||
          { echo "::error::agentdiff needs Node.js 20.19 or later on the PATH. Set it up in an earlier step."; exit 1; }
        build=$(mktemp -d "$RUNNER_TEMP/agentdiff-build-XXXXXX")
        tar -C "$GITHUB_ACTION_PATH" --exclude=./.git --exclude=./node_modules --exclude=./dist -cf - . | tar -C "$build" -xf -
        cd "$build"
        npm ci --ignore-scripts --include=dev --prefer-offline --no-audit --no-fund --loglevel=error
        node build.config.mjs --programs
        echo "program=$build/dist/bin/agentdiff.cjs" >> "$GITHUB_OUTPUT"

    # An input that is written into a script becomes code, so each goes through the environment.
    - id: judge
      name: Record or compare
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        AGENTDIFF_PROGRAM: ${{ steps.build.outputs.program }}
        AGENTDIFF_INPUT_COMMAND: ${{ inputs.command }}
        AGENTDIFF_INPUT_TASK: ${{ inputs.task }}
        AGENTDIFF_INPUT_POLICY: ${{ inputs.policy }}
        AGENTDIFF_INPUT_TRANSCRIPT: ${{ inputs.transcript }}
        AGENTDIFF_INPUT_TIMEOUT: ${{ inputs.timeout }}
        AGENTDIFF_INPUT_WITH_CONTENTS: ${{ inputs.with-contents }}
        AGENTDIFF_INPUT_BASELINE: ${{ inputs.baseline }}
        AGENTDIFF_INPUT_CANDIDATE: ${{ inputs.candidate }}
        AGENTDIFF_INPUT_IGNORE_KEYS: ${{ inputs.ignore-keys }}
        AGENTDIFF_INPUT_FAIL_ON: ${{ inputs.fail-on }}
        AGENTDIFF_INPUT_OUTPUT_DIRECTORY: ${{ inputs.output-directory }}
      run: exec node "$AGENTDIFF_PROGRAM" action
