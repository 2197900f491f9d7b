// Model-labelled questions about spf13/cobra, written before any search. Nothing is tuned on these.
// express.mjs explains each list.
export const head = "adbc8813901bba65827259daa8e22ff94ec1f30e";

export const paraphrases = [
  ["reject a command line that gives the same value twice", "ad460ea", "NoDuplicateArgs"],
  ["tab completion was overwriting the program's own argument list", "746ef07", "copy(trimmedArgs"],
  ["wildcards got expanded when completing in fish", "61968e8", "string escape"],
  ["explain how to do -vvv style verbosity", "e2dd29d", "Count Flags"],
  ["How should people report a vulnerability?", "c25b598", "Reporting a Vulnerability"],
  ["custom help functions couldn't see the parent's context", "1995054", "cmd.ctx = c.ctx"],
  ["go back to the built-in usage text by passing an empty string", "ab5cadc", "usageTemplate = nil"],
  ["make binaries smaller by letting unused methods be stripped", "611e16c", "tmplFunc"],
  ["locked-down Windows shells could not run the completion script", "5a138f1", "PSCustomObject"],
  ["keep suggesting a key=value option after it was used once", "756ba6d", "stringTo"],
  ["let users hide the explanations beside suggestions through their environment", "e63925d", "DESCRIPTIONS"],
  ["show a different program name when we are an extension of another tool", "890302a", "DisplayName"],
  ["execute every ancestor's pre-run callback, not just the nearest", "4cafa37", "TraverseRunHooks"],
  ["change the word printed in front of errors", "0c72800", "ErrPrefix"],
  ["the user must pass at least one of several options", "c81c46a", "MarkFlagsOneRequired"],
  ["the logo was hard to see in night mode", "4dd4b25", "CobraMain.png"],
  ["stop the shell from sorting suggestions alphabetically", "3daa4b9", "KeepOrder"],
  ["we no longer close inactive issues automatically", "a516d41", "stale"],
  ["organise subcommands under headings in the usage output", "2169adb", "Group"],
  ["least privilege for the CI credentials", "23fc5e0", "contents: read"],
  ["run cleanup callbacks once a command has ended", "93d1913", "OnFinalize"],
  ["put the Apache notice at the top of every source file", "6d978a9", "Apache License"],
  ["accept subcommands typed in upper or lower case", "d689184", "CaseInsensitive"],
  ["a child's option that overrides an inherited one was missing from its usage", "22b6179", "shadows"],
  ["use secure URLs in the documentation", "ffa8860", "https://kubernetes.io"],
  ["don't hard-code the Homebrew install location", "87ea180", "brew --prefix"],
  ["stop tagging pull requests by how big they are", "ceb39ab", "pr-size-labeler"],
  ["tests would not link on Apple runners", "adbc881", "linkmode=external"],
  ["switched to the maintained fork of the YAML library", "88b30ab", "go.yaml.in"],
  [
    "pressing tab in bash was slow with many candidates",
    "09d6ba6 95d7df1 fb80311 9e88759 5b11656 10d4b48",
    "COMPREPLY",
  ],
];

export const diffWords = [
  ["Why do we mention LC_UUID?", "LC_UUID"],
  ["Who added NoDuplicateArgs?", "NoDuplicateArgs"],
  ["SetDefaultShellCompDirective", "SetDefaultShellCompDirective"],
  ["Where did PSCustomObject come in?", "PSCustomObject"],
  ["What happened to activeHelpEnvVarPrefixSubstRegexp?", "activeHelpEnvVarPrefixSubstRegexp"],
  ["the SliceValue interface", "SliceValue"],
  ["When did we get EnableTraverseRunHooks?", "EnableTraverseRunHooks"],
  ["cobra_annotation_one_required", "cobra_annotation_one_required"],
  ["Which change checks BASH_VERSINFO?", "BASH_VERSINFO"],
  ["where is RICHGO_FORCE_COLOR set", "RICHGO_FORCE_COLOR"],
  ["Who wrote checkCommandGroups?", "checkCommandGroups"],
  ["nameForVar", "nameForVar"],
  ["Where does the message 'duplicate argument' come from?", "duplicate argument"],
  ["Have we ever used CodelyTV?", "CodelyTV"],
  ["finalizers", "finalizers"],
  ["What is GO_TEST_FLAGS for?", "GO_TEST_FLAGS"],
  ["the lic-headers job", "lic-headers"],
  ["What did we do with tmplFunc?", "tmplFunc"],
  ["warn-unused", "warn-unused"],
  ["which run calls os.MkdirTemp", "os.MkdirTemp"],
];

export const paths = [
  "args.go",
  "flag_groups.go",
  "zsh_completions.go",
  "doc/yaml_docs.go",
  ".github/workflows/stale.yml",
  "Makefile",
  "SECURITY.md",
  "site/content/active_help.md",
  "fish_completions_test.go",
  ".golangci.yml",
];

export const edited = ["command.go", "go.mod", "powershell_completions.go", "README.md"];
export const created = ["SECURITY.md", "active_help.go"];

export const landmarks = [
  ["a516d41", "removing the stale bot"],
  ["93d1913", "the OnFinalize method"],
];

export const unanswerable = [
  "When did we add completions for Nushell?",
  "Who changed parseConfigTree?",
  "What happened to internal/telemetry.go?",
  "the Helm chart for staging",
  "Why did we move the cache to Redis?",
  "progress bar for long downloads",
  "When did we release 3.2.7?",
  "MAX_RETRY_COUNT",
  "fix the deadlock in the worker pool",
  "Which run translated the help text into Japanese?",
  "interactive password prompt with hidden input",
  "Did we ever migrate the tests to Ginkgo?",
  "cmd.ExecuteAsync",
  "sign the release binaries and publish checksums",
  "When was the Vagrantfile added?",
  "add JSON output to the version command",
  "How did we fix the flaky network timeout test?",
  "rewrite in Rust",
  "Who removed the SQL driver?",
  "what is the best way to repot a cactus",
];
