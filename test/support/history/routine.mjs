// The everyday work of agents on an online shop's code, in any amount. The same arguments give the same runs.
const list = (text) => text.split(/,\s*/);

const AREAS = Object.entries({
  "src/auth": "login form, session store, password reset, token refresh, role check, signup flow",
  "src/billing": "invoice total, tax rate, refund request, payment intent, coupon code, subscription plan",
  "src/cart": "cart item, checkout step, shipping quote, stock reservation, gift card, saved basket",
  "src/catalog": "product page, category tree, price list, product image, variant picker, review score",
  "src/search": "query parser, search index, facet filter, result ranking, spell check, autocomplete list",
  "src/orders": "order status, order history, return label, delivery slot, packing slip, order export",
  "src/notify": "email template, sms sender, push message, digest schedule, webhook delivery, bounce handler",
  "src/api": "request router, error response, api client, cursor paging, upload handler, health check",
  "src/db": "connection pool, query builder, schema loader, seed data, read replica, transaction helper",
  "src/jobs": "job queue, retry policy, cron runner, worker shutdown, report builder, cleanup task",
  "src/admin": "user table, audit log, feature flag, bulk edit, settings page, csv import",
  "web/components": "date picker, nav bar, modal dialog, toast message, data grid, theme switch",
}).map(([folder, things]) => ({ folder, things: list(things) }));

const TASKS =
  list(`Add unit tests for the @, Fix a null check in the @, Refactor the @ into smaller functions,
  Add logging to the @, Tighten the types of the @, Remove dead code from the @, Document the @,
  Handle empty input in the @, Speed up the @, Fix the flaky test of the @, Rename variables in the @,
  Validate arguments of the @, Improve error messages in the @, Add metrics to the @, Fix lint warnings in the @,
  Make the @ configurable, Cache results of the @, Add a timeout to the @, Move the @ to async/await,
  The @ throws on unexpected data. Find out why and fix it, Address review comments on the @,
  Split the @ from the #, Make the @ use the #, Share code between the @ and the #`);
const STRAYS = list(`M package.json, M package-lock.json, M tsconfig.json, A scratch.txt, M README.md, M .env,
  M .github/workflows/ci.yml, M docs/changelog.md, M docs/changelog.md, M test/setup.ts`);
const CHECKS = list("npm test, npm run lint, npx tsc --noEmit, git diff --stat, git status, npm run build");
const DAY = 86_400_000;

/** `count` runs for `writeRuns`, oldest first, spread over the `days` before `now`. */
export function routineRuns(count, { now = Date.now(), days = 180, seed = 1 } = {}) {
  let state = seed;
  const random = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
  // Some parts of a project get far more attention than others.
  const pick = (items, skew = 1) => items[Math.floor(random() ** skew * items.length)];
  return Array.from({ length: count }, (_, serial) => {
    const { folder, things } = pick(AREAS, 1.4);
    const [thing, other] = [pick(things, 1.3), pick(pick(AREAS).things)];
    const name = thing.replaceAll(" ", "-");
    const test = `test/${folder.split("/")[1]}/${name}.test.ts`;
    const ticket = random() < 0.3 ? ` (SHOP-${2000 + serial})` : "";
    const fate = random();
    return {
      at: Math.round(now - days * DAY * (1 - (serial + random()) / count)),
      task: pick(TASKS).replace("@", thing).replace("#", other) + ticket,
      changes: [
        `M ${folder}/${name}.ts`,
        ...(random() < 0.6 ? [`${pick(["A", "M"])} ${test}`] : []),
        ...(random() < 0.3 ? [`M ${folder}/index.ts`] : []),
        ...(random() < 0.25 ? [pick(STRAYS)] : []),
      ],
      commands:
        random() < 0.5
          ? [`rg -n ${name} ${folder}`, `${random() < 0.3 ? "!" : ""}npx vitest run ${test}`, pick(CHECKS)]
          : undefined,
      execution: fate < 0.08 ? "failed" : fate < 0.1 ? "timed_out" : "ok",
      undone: random() < 0.05,
    };
  });
}
