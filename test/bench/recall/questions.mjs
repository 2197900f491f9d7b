// Turns a repository's labels into questions, each with the replayed commits that answer it.

const PATH_FORMS = ["Which runs changed #?", "#", "What happened to #?", "who touched #"];
const ERROR_QUESTIONS = [
  ["Why did the check fail with a port in use?", "EADDRINUSE"],
  ["When did we run out of space?", "No space left"],
  ["what was the certificate error", "certificate has expired"],
];

export function questionsOf(labels, commits) {
  const named = (ids) => ids.split(" ").map((id) => commits.find((commit) => commit.id.startsWith(id)));
  const touching = (path) => commits.filter(({ paths }) => paths.includes(path));
  const ask = (kind) => (text, answers, fact) => {
    if (kind !== "no answer" && (answers.length === 0 || answers.includes(undefined)))
      throw new Error(`No replayed commit answers "${text}".`);
    return { kind, text, answers, fact };
  };
  const order = ask("order and outcome");
  const failed = commits.filter((commit) => commit.failed);
  const runs = [...new Set(commits.map(({ run }) => run))];
  const ofRun = (run) => commits.filter((commit) => commit.run === run);
  const day = (commit) => new Date(commit.at).toDateString();
  return [
    ...labels.paraphrases.map(([text, ids, fact]) => ask("paraphrases")(text, named(ids), fact)),
    ...labels.diffWords.map(([text, needle]) =>
      ask("diff-only words")(
        text,
        commits.filter(({ lines }) => lines.includes(needle)),
        needle,
      ),
    ),
    ...labels.paths.map((path, at) =>
      ask("paths")(PATH_FORMS[at % PATH_FORMS.length].replace("#", path), touching(path), path),
    ),
    ...labels.edited.flatMap((path, at) => [
      order(
        at % 2 ? `When was ${path} first changed?` : `the first run that touched ${path}`,
        [touching(path)[0]],
        path,
      ),
      order(
        at % 2 ? `Who last edited ${path}?` : `the most recent change to ${path}`,
        [touching(path).at(-1)],
        path,
      ),
    ]),
    ...labels.created.map((path) =>
      order(
        `Which run created ${path}?`,
        commits.filter(({ created }) => created.includes(path)),
        path,
      ),
    ),
    ...labels.landmarks.flatMap(([id, phrase]) => {
      const at = commits.indexOf(named(id)[0]);
      return [
        order(`What did we do right before ${phrase}?`, [commits[at - 1]]),
        order(`What came after ${phrase}?`, [commits[at + 1]]),
      ];
    }),
    order("Which runs failed?", failed),
    order("the last failed run", [failed.at(-1)]),
    order("What was the very first run?", ofRun(runs[0])),
    order("the last wrapped command", [commits.findLast(({ prompt }) => !prompt)]),
    order("the latest session", ofRun(commits.findLast(({ prompt }) => prompt).run)),
    order(
      `What happened on ${day(commits[120]).slice(4)}?`,
      commits.filter((commit) => day(commit) === day(commits[120])),
    ),
    ...ERROR_QUESTIONS.map(([text, fact]) =>
      ask("errors")(
        text,
        commits.filter(({ error }) => error?.includes(fact)),
        fact,
      ),
    ),
    ...laterPrompts(commits).map(({ text, answers }) => ask("later prompts")(text, answers)),
    ...labels.unanswerable.map((text) => ask("no answer")(text, [])),
  ];
}

/** Asks for every fourth later prompt in its own words, without the prefix and the number of its subject. */
function laterPrompts(commits) {
  const gist = ({ subject }) => subject.replace(/^[\w()!-]+: | \(#\d+\)/g, "");
  return commits
    .filter(({ prompt }) => prompt > 1)
    .filter((_, at) => at % 4 === 0)
    .map((commit) => ({
      text: `Where did I ask for this: ${gist(commit)}`,
      answers: commits.filter((other) => gist(other) === gist(commit)),
    }));
}
