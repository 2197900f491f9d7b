// Model-labelled questions about expressjs/express, written before any search. The ranking was tuned on these.
export const head = "a3714473feb3d2908add734d340e7755fd85e0a3";

/** A question, the commits that answer it, and a text that a pack needs for the answer. */
export const paraphrases = [
  ["When did we stop treating the word back specially in redirects?", "bdd81f8", "Referrer"],
  ["make the test suite keep going after the first failure", "6340d15", "--bail"],
  ["Where did we tell people how to sponsor the project?", "94546a3", "opencollective"],
  ["dropped the shim for changing an object's prototype", "8cb53ea", "setprototypeof"],
  ["contributors must certify the origin of their code", "b31910c", "Certificate of Origin"],
  ["get the list of HTTP verbs from Node itself instead of a package", "b11122b", "METHODS"],
  ["Which change lets a response body be a typed array?", "55869f4", "ArrayBuffer.isView"],
  ["turn off entity tags when serving a file", "327af12", "opts.etag"],
  ["several URLs for one relation in the Link header", "caa4f68", "Array.isArray"],
  ["set up a bot that keeps our packages up to date", "0bb00e1", "package-ecosystem"],
  ["pin workflow steps to exact commit hashes", "7b44e1d", "actions/checkout@11bd719"],
  ["don't leave the git token on disk after cloning in CI", "99a0bd3", "persist-credentials: false"],
  ["start the pipeline by hand", "fedd60e", "workflow_dispatch"],
  ["warn when someone redirects without giving an address", "c5b8d55", "Provide a url argument"],
  ["let eslint repair problems on its own", "8f21493", "eslint . --fix"],
  ["keep the changelog out of the npm tarball", "9a7afb2", "History.md"],
  ["the vulnerability fix in query string parsing", "2f64f68 697547c", "plainObjects"],
  ["got rid of the performance measurement scripts", "5a4568a", "benchmarks/run"],
  ["rendering a view should not crash when no options are given", "c9ecf7b", "options || {}"],
  ["print the whole exception rather than only its stack trace", "90ec620", "console.error(err)"],
  ["chunked responses shouldn't also declare their size", "18e5985", "Transfer-Encoding"],
  ["new branding image in the readme", "66878d3", "logo"],
  ["make the redirect page a valid web document with a title", "9a3f7ff", "DOCTYPE html"],
  ["Who can people write to about a vulnerability?", "7f13d57", "@lists.openjsf.org"],
  ["supply chain security rating workflow", "ff86319", "scorecard"],
  ["What does it take to get commit rights?", "35e1536", "committer"],
  ["corrected spelling mistakes in the names of tests", "dfd1851", "persist"],
  ["get the demo working with newer versions of the key-value store client", "d127723", "redis"],
  ["caching and 304 responses for the new HTTP method", "ae6dd37", "'QUERY' !== method"],
  ["harden the package manager's settings against install scripts", "2eae22b", "ignore-scripts=true"],
];

/** A question, and a text that stands in the changed lines of each right commit and in no subject. */
export const diffWords = [
  ["Where did ArrayBuffer.isView come in?", "ArrayBuffer.isView"],
  ["Who added colonIndex?", "colonIndex"],
  ["describePromises", "describePromises"],
  ["What happened to tryRequire?", "tryRequire"],
  ["which change mentions packagephobia", "packagephobia"],
  ["When was the inlcude misspelling introduced or fixed?", "inlcude"],
  ["where is Europe/London configured", "Europe/London"],
  ["open-pull-requests-limit", "open-pull-requests-limit"],
  ["Why do we have no-restricted-globals?", "no-restricted-globals"],
  ["Where does the message 'Url must be a string' come from?", "Url must be a string"],
  ["Who changed allowPrototypes?", "allowPrototypes"],
  ["plainObjects option", "plainObjects"],
  ["remoteAddress", "remoteAddress"],
  ["When did we add Sebastian Beltran?", "Sebastian Beltran"],
  ["Which run wrote the test about a backlog?", "backlog"],
  ["contentDisposition.create", "contentDisposition.create"],
  ["presist", "presist"],
  ["What did we do with renderOptions?", "renderOptions"],
  ["the If-Modified-Since test", "If-Modified-Since"],
  ["Have we ever used workflow_dispatch?", "workflow_dispatch"],
];

export const paths = [
  "examples/search/index.js",
  "examples/auth/views/head.ejs",
  "test/req.fresh.js",
  "lib/request.js",
  ".npmrc",
  "Triager-Guide.md",
  ".github/dependabot.yml",
  "test/app.listen.js",
  "benchmarks/Makefile",
  "test/res.links.js",
];

/** Paths for the questions about order. */
export const edited = ["lib/response.js", "lib/utils.js", "lib/application.js", "Readme.md"];
export const created = [".github/workflows/scorecard.yml", ".github/dependabot.yml"];

/** A commit, and how a question refers to it. */
export const landmarks = [
  ["5a4568a", "removing the benchmarks directory"],
  ["55869f4", "the Uint8Array support"],
];

export const unanswerable = [
  "When did we add GraphQL subscriptions?",
  "Who changed parseCookieJar?",
  "What happened to lib/websocket.js?",
  "the Kubernetes deployment manifest",
  "Why did we switch the database to Postgres?",
  "rate limiting for the login endpoint",
  "When did we release 6.3.0?",
  "MAX_UPLOAD_BYTES",
  "fix the memory leak in the image resizer",
  "Which run translated the error messages into French?",
  "dark mode for the admin dashboard",
  "Did we ever migrate the tests to Jest?",
  "res.sendStream",
  "Stripe payment webhook retries",
  "When was the Dockerfile added?",
  "add OAuth support to the router",
  "How did we fix the flaky Windows timer test?",
  "rewrite in TypeScript",
  "Who removed the gRPC client?",
  "how do I bake sourdough bread",
];
