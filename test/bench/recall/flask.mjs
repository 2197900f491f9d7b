// Model-labelled questions about pallets/flask, written before any search. Nothing is tuned on these.
// express.mjs explains each list.
export const head = "2ac89889f4cc330eabd50f295dcef02828522c69";

export const paraphrases = [
  ["When did we replace flake8 and black with a single tool?", "54ff9b2 54e05a2", "ruff"],
  ["avoid crashing at import on systems that forbid a weak hash", "db46111", "FIPS"],
  ["a setting to turn off the automatic replies to OPTIONS", "d718ecf e82db2c", "AUTOMATIC_OPTIONS"],
  ["choose the character set when reading a bundled file", "28d5a4d", "encoding"],
  ["stopped using the bot that updates our packages", "2d31dce", "dependabot.yml"],
  ["cap how big submitted forms can be", "c7a5388", "MAX_FORM_"],
  ["cookies that work inside third-party iframes", "9efc1eb", "Partitioned"],
  ["Which dotenv file wins when there are several?", "2c31603", "precedence"],
  [
    "change the signing secret without logging everybody out",
    "e13373f fb54159 cbb6c36",
    "SECRET_KEY_FALLBACKS",
  ],
  ["reject requests for domains that we don't serve", "4f7156f b228ca3", "TRUSTED_HOSTS"],
  ["parse timestamps from the tutorial's database", "8aa161a", "register_converter"],
  ["stop uploading to the staging package index", "70602a1", "test.pypi.org"],
  ["prepare the documentation for translation", "18ffe1e", "gettext_compact"],
  ["show plugin commands in the usage text", "da60039", "--help"],
  ["switched to a faster package manager with a lock file", "0109e49", "uv"],
  ["vector version of the project's artwork", "a758915 85cc710 2b42a80 f17d986", ".svg"],
  ["allow Jinja decorators to be applied without calling them", "daf1510", "without parentheses"],
  ["keep the session right when the test client follows redirects", "53b8f08", "follow_redirects"],
  ["make streaming work in coroutine handlers", "9822a03", "stream_with_context"],
  ["combine the two kinds of context into one", "c2705ff", "RequestContext"],
  ["use See Other as the standard status for forwarding", "eca5fd1", "303"],
  ["automatic spell checking before each commit", "709f83f", "codespell"],
  ["explain how to get concurrency with greenlets", "ac5664d", "gevent"],
  ["cleanup functions should all run even if one throws", "fbb6f0b", "teardown"],
  ["security audit tool for our GitHub Actions", "560c119", "zizmor"],
  ["make the CI virtual environments smaller", "b21425d", "--no-default-groups"],
  ["port 5000 is already taken on a Mac", "8a66990 7bf3be8", "AirPlay"],
  ["which status do you get for a wrong content type or a malformed body", "30da640", "415"],
  ["no longer support old interpreters", "1d610e4 52df9ee", "Drop support"],
  ["fail early if the instance directory can't be made", "3d03098", "makedirs"],
];

export const diffWords = [
  ["Who added _untag_scan?", "_untag_scan"],
  ["super_convert", "super_convert"],
  ["Where do we mention FIPS?", "FIPS"],
  ["When did MAX_FORM_PARTS come in?", "MAX_FORM_PARTS"],
  ["what is load_defaults for", "load_defaults"],
  ["Which changes involve SECRET_KEY_FALLBACKS?", "SECRET_KEY_FALLBACKS"],
  ["sqlite3.register_converter", "register_converter"],
  ["Why does a classifier say 'Do Not Upload'?", "Do Not Upload"],
  ["gettext_compact", "gettext_compact"],
  ["the Back To The Future example", "Back To The Future"],
  ["Who touched no_args_is_help?", "no_args_is_help"],
  ["What happened to _new_contexts?", "_new_contexts"],
  ["where does wntrblm appear", "wntrblm"],
  ["if-no-files-found", "if-no-files-found"],
  ["Have we ever set cancel-in-progress?", "cancel-in-progress"],
  ["_get_session", "_get_session"],
  ["AirPlay Receiver", "AirPlay Receiver"],
  ["Which run wrote about CHIPS?", "CHIPS"],
  ["local_auth argument", "local_auth"],
  ["Where did we use BaseLoader?", "BaseLoader"],
];

export const paths = [
  "docs/patterns/favicon.rst",
  "src/flask/json/tag.py",
  "src/flask/testing.py",
  "docs/deploying/waitress.rst",
  ".readthedocs.yaml",
  "examples/tutorial/flaskr/db.py",
  "tests/test_reqctx.py",
  "docs/logging.rst",
  "src/flask/sessions.py",
  ".flake8",
];

export const edited = ["src/flask/cli.py", "src/flask/helpers.py", "docs/config.rst", "tox.ini"];
export const created = ["uv.lock", ".github/workflows/pre-commit.yaml"];

export const landmarks = [
  ["560c119", "adding zizmor"],
  ["db46111", "the lazy sha1 access"],
];

export const unanswerable = [
  "When did we add GraphQL support?",
  "Who changed render_markdown_page?",
  "What happened to src/flask/websocket.py?",
  "the Terraform configuration for the load balancer",
  "Why did we move the tutorial to MySQL?",
  "captcha on the signup form",
  "When did we release 4.7.0?",
  "SESSION_REDIS_URL",
  "fix the deadlock in the thumbnail worker",
  "Which run translated the tutorial into Japanese?",
  "keyboard shortcuts for the admin panel",
  "Did we ever migrate the tests to nose?",
  "app.run_forever",
  "PayPal refund notifications",
  "When was the Jenkinsfile added?",
  "add SAML login to blueprints",
  "How did we fix the segfault on Android?",
  "rewrite the router in Rust",
  "Who removed the Kafka consumer?",
  "what is the best way to train a puppy",
];
