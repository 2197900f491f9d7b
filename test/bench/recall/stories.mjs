// Runs that someone would later ask about. They lie among routine runs on the same files, with the same words.
// Each line: key | task | changes | commands (! failed) | how it ended, if not well.
const TABLE = `
login-timeout | Fix login timing out after 30 seconds behind the proxy | M src/auth/login-form.ts, M src/auth/keepalive.ts | npx vitest run test/auth
double-charge | Stop charging customers twice when Stripe retries a webhook | M src/billing/payment-intent.ts, A src/billing/idempotencyKey.ts
vat-rounding | Round VAT per line instead of per invoice | M src/billing/tax-rate.ts, M src/billing/invoice-total.ts
pool-leak | Release connections when a transaction throws; the pool was exhausted under load | M src/db/connection-pool.ts, M src/db/transaction-helper.ts
n-plus-one | Batch the N+1 queries on the order history page | M src/orders/order-history.ts, A src/db/batchLoader.ts
xss-review | Escape HTML in product reviews to prevent XSS | M src/catalog/review-score.ts, A src/catalog/sanitizeHtml.ts
react-upgrade | Upgrade React from 18 to 19 | M package.json, M package-lock.json, M web/main.tsx | npm install react@19 react-dom@19; !npm run build | failed undone
dark-mode | Add a dark theme that follows the system preference | M web/components/theme-switch.ts, A web/styles/dark.css
dst-digest | Daily digest is sent twice on the daylight saving change | M src/notify/digest-schedule.ts, A src/notify/zonedTime.ts
rate-limit | Rate limit the public API with a token bucket in Redis | A src/api/rateLimiter.ts, M src/api/request-router.ts
s3-upload | Stream large uploads to S3 with multipart instead of buffering them in memory | M src/api/upload-handler.ts, A src/api/s3Multipart.ts
csv-bom | CSV import chokes on a byte order mark from Excel | M src/admin/csv-import.ts
oauth-google | Let users sign in with Google through OAuth | A src/auth/oauth/googleProvider.ts, M src/auth/login-form.ts, M .env
argon | Migrate password hashes from bcrypt to argon2id | A src/auth/passwordHasher.ts, M package.json | npm install argon2; npm test
oversell | Two checkouts can reserve the last item at once; lock the stock row | M src/cart/stock-reservation.ts, A test/cart/race.test.ts
docker-slim | Shrink the Docker image with a multi-stage build | M Dockerfile, A .dockerignore | docker build -t shop .
ci-cache | Cache node_modules in GitHub Actions to speed up CI | M .github/workflows/ci.yml | | undone
drop-column | Drop the legacy_sku column from products | A migrations/0042_drop_legacy_sku.sql, M src/db/schema-loader.ts | !npx knex migrate:latest | failed
memory-worker | Worker memory grows without bound because listeners are never removed | M src/jobs/job-queue.ts, M src/jobs/worker-shutdown.ts | node --heap-prof src/jobs/main.ts
a11y-modal | Trap keyboard focus inside the modal and label it for screen readers | M web/components/modal-dialog.ts, A web/hooks/useFocusTrap.ts
german | Translate the checkout into German | A web/locales/de.json, M src/cart/checkout-step.ts
cors | Allow the partner domain in CORS preflight responses | A src/api/corsOrigins.ts
pdf-invoice | Generate PDF invoices with the company logo | A src/billing/renderInvoicePdf.ts, M package.json | npm install pdfkit
typo-search | Tolerate typos in search with Levenshtein distance | M src/search/spell-check.ts, A src/search/editDistance.ts
accents | Searching for cafe should also find café: fold diacritics | M src/search/query-parser.ts, A src/search/foldDiacritics.ts
gdpr | Erase a customer's personal data on request, for GDPR | A src/admin/eraseCustomer.ts, M src/admin/audit-log.ts
backoff | Use exponential backoff with jitter for failed webhook deliveries | M src/notify/webhook-delivery.ts, M src/jobs/retry-policy.ts
webp | Serve thumbnails as WebP and lazy-load them | M src/catalog/product-image.ts, A src/catalog/resizeThumbnail.ts
terraform | Raise the RDS instance size for the holiday sale | M infra/prod/rds.tf | terraform plan | undone
jwt-skew | Accept 60 seconds of clock skew when verifying JWT expiry | M src/auth/token-refresh.ts, A src/auth/verifyJwt.ts
sitemap | Publish sitemap.xml and robots.txt for crawlers | A web/public/robots.txt, A src/catalog/buildSitemap.ts
deadlock | Postgres deadlock between the refund and payout jobs: take locks in id order | M src/billing/refund-request.ts, A src/billing/payoutJob.ts
safari-date | Date picker shows Invalid Date in Safari | M web/components/date-picker.ts
wiped-fixtures | Tidy up unused test data | D test/fixtures/orders.json, D test/fixtures/customers.json, D seeds/demo.sql | rm -rf test/fixtures seeds | undone
coupon-stack | Coupons must not stack with gift cards to give a negative total | M src/billing/coupon-code.ts, M src/cart/gift-card.ts
otel | Trace requests with OpenTelemetry spans | A src/api/tracing.ts, M package.json | npm install @opentelemetry/sdk-node
unsubscribe | Add a one-click List-Unsubscribe header to marketing emails | M src/notify/email-template.ts, A src/notify/unsubscribeToken.ts
totp | Add two-factor authentication with TOTP and recovery codes | A src/auth/totp.ts, A src/auth/recoveryCodes.ts
bundle | Cut the JavaScript bundle by replacing moment with date-fns | M package.json, M web/components/date-picker.ts | npx vite-bundle-visualizer
sql-injection | Parameterise the ORDER BY clause; the sort option allowed SQL injection | M src/db/query-builder.ts, M src/admin/user-table.ts
yen | Prices in JPY have no decimals: respect each currency's minor units | M src/catalog/price-list.ts, A src/billing/formatMoney.ts
sigterm | Drain in-flight jobs on SIGTERM before exiting | M src/jobs/worker-shutdown.ts
reindex | Rebuild the Elasticsearch index without downtime by swapping aliases | M src/search/search-index.ts, A scripts/reindex.sh | !bash scripts/reindex.sh | timed_out
tls | Renew the staging TLS certificate | M certs/staging.pem, M certs/staging.key | openssl req -new -x509
virtual-grid | Virtualise the data grid so that 50,000 rows scroll smoothly | M web/components/data-grid.ts, A web/hooks/useVirtualRows.ts
dhl | Show DHL tracking numbers on shipped orders (SHOP-1187) | A src/orders/carriers/dhlClient.ts, M src/orders/order-status.ts
econnreset | Retry ECONNRESET from the warehouse service | M src/api/api-client.ts, A src/orders/warehouseGateway.ts
eslint-flat | Move ESLint to the flat config format | D .eslintrc.json, A eslint.config.js | npx eslint .
proration | Prorate the price when a subscriber switches plans mid-cycle | M src/billing/subscription-plan.ts, A src/billing/prorate.ts
csrf | Protect form posts with a CSRF token and SameSite cookies | A src/auth/csrfGuard.ts, M src/auth/session-store.ts
replica-lag | Read from the primary right after a write, since replica lag showed stale carts | M src/db/read-replica.ts, M src/cart/saved-basket.ts
postcode | Accept UK postcodes without a space in the address form | A src/cart/validateAddress.ts
openapi | Generate the OpenAPI document from the zod schemas | A docs/openapi.yaml, A scripts/generate-openapi.ts
playwright | Add an end-to-end purchase test with Playwright | A test/e2e/purchase.spec.ts, A playwright.config.ts | !npx playwright test; npx playwright install chromium; npx playwright test
pii-logs | Mask card numbers and email addresses in the logs | A src/api/logScrubber.ts
wishlist | Let shoppers keep a wishlist and share it by link | A src/catalog/wishlist.ts, A web/pages/WishlistPage.tsx
cdn-purge | Purge the CDN when a price changes | A src/catalog/purgeCloudflare.ts, M src/catalog/price-list.ts
emoji-sms | Texts with emoji are cut off: count UCS-2 segments | M src/notify/sms-sender.ts
node-22 | Bump Node to 22 | M .nvmrc, M Dockerfile, M .github/workflows/release.yml
circular | Break the circular import between cart and billing | M src/cart/index.ts, M src/billing/index.ts, A src/shared/money.ts | npx madge --circular src
lockout | Lock an account for 15 minutes after five wrong passwords | M src/auth/login-form.ts, A src/auth/attemptCounter.ts
saml | Single sign-on for business customers with SAML and Okta | A src/auth/saml/okta.ts, M package.json | npm install passport-saml
partial-refund | Allow refunding part of an order, line by line | M src/billing/refund-request.ts, A src/billing/refundLines.ts
paypal | Offer PayPal as a payment method at checkout | A src/billing/paypalGateway.ts, M src/cart/checkout-step.ts
dunning | Email subscribers whose card was declined, and retry the charge after three days | A src/billing/dunning.ts, M src/notify/email-template.ts
guest | Let people check out without creating an account | M src/cart/checkout-step.ts, A src/cart/guestIdentity.ts
free-shipping | Shipping is free above 50 euros | M src/cart/shipping-quote.ts
abandoned | Remind shoppers of an abandoned cart after 24 hours | A src/jobs/abandonedCart.ts, M src/notify/push-message.ts
breadcrumbs | Show breadcrumbs and JSON-LD structured data on product pages | M src/catalog/product-page.ts, A web/components/Breadcrumbs.tsx
back-in-stock | Notify people when a sold-out variant is available again | A src/notify/restockAlert.ts, M src/catalog/variant-picker.ts
debounce | Debounce the autocomplete so that it does not query on every keystroke | M src/search/autocomplete-list.ts, A web/hooks/useDebounce.ts
boost | Rank in-stock products above unavailable ones | M src/search/result-ranking.ts
skipped-rows | Cursor paging skips rows that share a created_at timestamp | M src/api/cursor-paging.ts, A test/api/ties.test.ts
gzip | Compress API responses with brotli and gzip | A src/api/compression.ts, M src/api/request-router.ts
etag | Answer 304 Not Modified from ETags | A src/api/conditionalGet.ts
hmac | Verify the HMAC signature of incoming webhooks | A src/api/verifySignature.ts, M .env.example
slow-index | Add a composite index on orders(customer_id, created_at); the dashboard took 9 seconds | A migrations/0051_orders_customer_idx.sql | psql -c 'explain analyze select 1'
backup | Nightly pg_dump to cold storage, with a restore drill | A scripts/backup.sh, M infra/prod/cron.tf | !bash scripts/backup.sh --check | failed
soft-delete | Archive products instead of deleting them, so that old orders keep their lines | M src/catalog/product-page.ts, A migrations/0047_archived_at.sql
dead-letter | Move jobs that fail five times to a dead-letter queue | M src/jobs/job-queue.ts, A src/jobs/deadLetter.ts
cron-overlap | The cron runner starts a task while the previous one is still going; take a lease | M src/jobs/cron-runner.ts
impersonate | Let support staff view the shop as a given customer | A src/admin/impersonation.ts, M src/admin/audit-log.ts
canary | Roll feature flags out to a percentage of users | M src/admin/feature-flag.ts, A src/admin/bucketUser.ts
xlsx | Export orders as an Excel workbook for the accountants | M src/orders/order-export.ts, M package.json | npm install exceljs
barcode | Print a Code 128 barcode on packing slips | M src/orders/packing-slip.ts, A src/orders/code128.ts
hamburger | The nav bar overflows on phones: collapse it into a menu | M web/components/nav-bar.ts, A web/styles/breakpoints.css
rtl | Mirror the layout for Arabic and Hebrew | A web/styles/rtl.css, A web/locales/ar.json
layout-shift | Reserve space for images and fonts to stop layout shift | M web/styles/base.css, M src/catalog/product-image.ts | npx lighthouse
dkim | Receipts land in spam: sign outgoing mail with DKIM | M src/notify/bounce-handler.ts, A certs/dkim.pem
sentry | Report uncaught exceptions to Sentry with source maps | A src/api/errorReporter.ts, M vite.config.ts
pnpm | Switch from npm to pnpm workspaces | D package-lock.json, A pnpm-lock.yaml, A pnpm-workspace.yaml | pnpm import; !pnpm -r build | failed undone
husky | Run the formatter in a pre-commit hook | A .husky/pre-commit, M package.json
captcha | Bots are creating fake accounts: add a Turnstile challenge to signup | M src/auth/signup-flow.ts, A src/auth/turnstile.ts
cve | Update lodash for the prototype pollution advisory CVE-2020-8203 | M package-lock.json | npm audit fix
magic-link | Passwordless sign-in through a one-time link sent by email | A src/auth/magicLink.ts, M src/notify/email-template.ts
idle-logout | End admin sessions after 20 minutes without activity | M src/auth/session-store.ts, A src/auth/idleWatch.ts
api-keys | Issue scoped API keys to partners, and let them rotate one without an outage | A src/auth/apiKeys.ts, A migrations/0055_api_keys.sql
sca | Handle the 3-D Secure challenge that European banks require | M src/billing/payment-intent.ts, A src/billing/threeDSecure.ts
invoice-gaps | Invoice numbers must be sequential without gaps, says the auditor | A src/billing/invoiceSequence.ts, M src/billing/invoice-total.ts
fx | Fetch daily exchange rates from the ECB | A src/billing/exchangeRates.ts, M src/jobs/cron-runner.ts | curl -s $ECB_FEED
trial | Give new subscribers a 14-day free trial | M src/billing/subscription-plan.ts, A src/billing/trialPeriod.ts
merge-carts | Keep the items of an anonymous basket when its owner logs in | M src/cart/saved-basket.ts, A src/cart/mergeBaskets.ts
max-quantity | Cap the quantity at ten per item to deter resellers | M src/cart/cart-item.ts
pickup | Click and collect: choose a store to pick the order up from | A src/orders/storePickup.ts, M src/orders/delivery-slot.ts
cancel-window | Let customers cancel within 30 minutes, until the warehouse starts packing | M src/orders/order-status.ts, A src/orders/cancelOrder.ts
related | Recommend products that are often bought together | A src/catalog/recommendations.ts, M src/catalog/product-page.ts
slugs | Redirect old product URLs with a 301 when a slug is renamed | A src/catalog/slugHistory.ts, M src/api/request-router.ts
moderation | Hold reviews that contain profanity for a moderator | A src/catalog/profanityFilter.ts, M src/catalog/review-score.ts
zero-results | Record searches that return nothing, for the merchandisers | A src/search/zeroResults.ts
price-slider | Filter by a price range with a slider | M src/search/facet-filter.ts, A web/components/RangeSlider.tsx
quiet-hours | Hold push messages between 22:00 and 07:00 in the recipient's zone | M src/notify/push-message.ts, A src/notify/quietHours.ts
slack | Post to the Slack channel when an order over 1,000 euros comes in | A src/notify/slackHook.ts, M .env
breaker | Open a circuit breaker when the tax provider is down | A src/api/circuitBreaker.ts, M src/billing/tax-rate.ts
v2 | Version the API under /v2, and send a Sunset header on v1 | A src/api/v2/routes.ts, M docs/api.md
readiness | The health check says OK before migrations finish; add a readiness probe | M src/api/health-check.ts
correlation | Pass an X-Request-Id through every service and log line | A src/api/requestId.ts
bigint | The order_items id is about to overflow int4: widen it to bigint | A migrations/0058_bigint_ids.sql | !npx knex migrate:up | timed_out
partition | Partition the audit table by month and drop partitions after a year | A migrations/0060_partition_audit.sql, M src/admin/audit-log.ts
faker | Seed a development database with realistic fake customers | M src/db/seed-data.ts, M package.json | npm install -D @faker-js/faker
priority | Password reset mail waits behind the newsletter: give jobs a priority | M src/jobs/job-queue.ts
unsaved | Warn before leaving the settings page with unsaved edits | M src/admin/settings-page.ts, A web/hooks/useLeaveGuard.ts
skeleton | Show skeleton placeholders instead of a spinner while the grid loads | M web/components/data-grid.ts, A web/components/Skeleton.tsx
offline | Add a service worker so that the catalogue can be browsed offline | A web/sw.ts, A web/public/manifest.webmanifest
contrast | Grey text on buttons fails the WCAG contrast ratio | M web/styles/tokens.css | npx axe
storybook | Set up Storybook for the shared components | A .storybook/main.ts, M package.json | !npx storybook init | failed undone
licences | Fail the build on GPL dependencies | A scripts/check-licences.ts, M .github/workflows/audit.yml
`;

/** These happen at a set time: days before the day of asking, and the hour. */
const RECENT = `
1 23.5 | night-denied | Wire up the new fraud scoring service | A src/billing/fraudScore.ts, M .env
1 14 | yesterday-failed | Port the receipt printer driver | A src/orders/receiptPrinter.ts | | failed
2 11 | monday-undone | Flatten the folder layout of the storefront | D web/pages/Home.tsx, A web/Home.tsx | | undone
3 16 | sunday-timeout | Backfill loyalty points for old accounts | A scripts/backfill-loyalty.ts | | timed_out
0 8.5 | morning | Show a cookie consent banner | A web/components/ConsentBanner.tsx
0 9.6 | newest | Sort countries by their local name | A web/components/CountrySelect.tsx
`;

const cells = (line) => line.split("|").map((cell) => cell.trim());

function storyOf([key, task, changes, commands, ending = ""], at) {
  return {
    key,
    at,
    task,
    changes: changes.split(", "),
    commands: commands ? commands.split("; ") : undefined,
    execution: /failed|timed_out/.exec(ending)?.[0] ?? "ok",
    undone: ending.includes("undone"),
  };
}

/** A Wednesday, at ten in the morning by the local clock. */
export const NOW = new Date(2026, 5, 17, 10).getTime();
export const daysAgo = (days, hour = 0) => new Date(2026, 5, 17 - days, 0, hour * 60).getTime();

export const STORIES = [
  ...TABLE.trim()
    .split("\n")
    .map((line, at) => storyOf(cells(line), daysAgo(15 + ((at * 37) % 160), 9 + (at % 9)))),
  ...RECENT.trim()
    .split("\n")
    .map(cells)
    .map(([when, ...rest]) => storyOf(rest, daysAgo(...when.split(" ").map(Number)))),
];
