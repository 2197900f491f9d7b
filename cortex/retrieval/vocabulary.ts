import { termOf } from "../../projections/memory/terms.js";
import { COUNT } from "./period.js";

const termsOf = (words: string): string[] =>
  words
    .trim()
    .split(/[\s|]+/)
    .map(termOf);

/** Words that fit almost any task. They help to order hits, and make none while a question has others. */
export const VAGUE_TERMS: ReadonlySet<string> = new Set(
  termsOf(`add fix bug make update change improve use implement create new old set setup support handle issue problem
    work try tried involve help file code run agent task time last next way come happen touch modify edit show find
    keep go went thing history previous wrong broken src lib ts js tsx jsx py`),
);

/** Words with which people ask about the journal itself. In a question about history they are no topic. */
export const JOURNAL_TERMS: ReadonlySet<string> = new Set(
  termsOf(`ran session attempt latest newest recent recently lately list explain summarise summary describe give see
    look policy rule reason cause path verdict score blast radius outcome status result step command call tool write
    wrote written delete remove safe safely exactly detail collateral damage ${COUNT.replace(/^[^|]+/, "")}`),
);

/** Words that programmers use for one another. */
const SYNONYMS = `
  login signin auth authentication authenticate
  auth authorization permission access
  password passphrase credential
  database db sql postgres mysql sqlite
  config configuration setting option
  delete remove drop erase purge wipe
  error exception crash throw
  slow sluggish latency performance speed fast faster optimize
  small smaller shrink reduce cut trim
  big large huge
  upgrade bump migrate
  dependency package library module
  test spec
  doc documentation readme
  log logging logger
  mail email
  image picture photo thumbnail
  container docker
  ci pipeline workflow
  deploy release ship publish
  cert certificate tls ssl
  limit throttle quota
  retry backoff
  duplicate twice double
  hang deadlock freeze stuck
  race concurrent concurrency
  cycle circular
  stale outdated
  invalidate purge evict
  truncate cut
  validate validation verify check
  translate translation localization locale i18n
  accessibility a11y
  security vulnerability injection xss csrf
  secret token key
  user customer account
  payment charge bill
  directory folder dir
  2fa mfa totp otp
  typo misspell spelling fuzzy
  accent diacritic umlaut
  discount coupon voucher
  mask redact scrub sensitive
  rename move
  refactor restructure cleanup tidy
  frontend ui web
  dialog modal popup
  endpoint route api
  environment env
  repository repo
  kubernetes k8s
  javascript js
  typescript ts
  python py`
  .trim()
  .split("\n")
  .map(termsOf);

export function synonymsOf(term: string): string[] {
  const found = new Set(SYNONYMS.filter((group) => group.includes(term)).flat());
  // The stemmer keeps a doer apart from its verb: crawler and crawl.
  if (/^[a-z]{4,}$/.test(term)) found.add(termOf(term.endsWith("er") ? term.slice(0, -2) : `${term}er`));
  found.delete(term);
  return [...found];
}
