// The page reads whole without this script, which adds the filters and the copy buttons.
const COPIED_MS = 1500;
const SEARCHED = "summary, .text, .line > span, .keys, .rule, .effects";

/** @type {WeakMap<Element, string>} */
const texts = new WeakMap();
/** The folders that a filter opened, to be closed again when it is cleared. @type {Set<HTMLDetailsElement>} */
const opened = new Set();
const filters = document.querySelector("form");

/** @param {string} selector @param {ParentNode} within */
function all(selector, within = document) {
  return [...within.querySelectorAll(selector)].filter((element) => element instanceof HTMLElement);
}

/** @param {HTMLElement} item */
function textOf(item) {
  const text =
    texts.get(item) ??
    [item.dataset.path, ...all(SEARCHED, item).map((part) => part.textContent)].join("\n").toLowerCase();
  texts.set(item, text);
  return text;
}

/** @param {HTMLFormElement} form */
function applyFilters(form) {
  const fields = new FormData(form);
  const [verdict = "", typed = ""] = ["verdict", "text"].map((name) => {
    const value = fields.get(name);
    return typeof value === "string" ? value : "";
  });
  const words = typed.toLowerCase().split(/\s+/).filter(Boolean);
  /** @param {string} text */
  const fits = (text) => words.every((word) => text.includes(word));
  // A prompt that fits brings its steps and its files along.
  const asked = all(".prompt").filter((it) =>
    fits(it.querySelector(".asked")?.textContent?.toLowerCase() ?? ""),
  );
  const numbers = new Set(asked.map(({ dataset }) => dataset.prompt));
  for (const item of all("[data-verdict]")) {
    const prompts = item.dataset.prompts?.split(" ") ?? [
      item.closest(".prompt")?.getAttribute("data-prompt") ?? "",
    ];
    const hasWords =
      words.length === 0 || prompts.some((number) => numbers.has(number)) || fits(textOf(item));
    item.hidden = !hasWords || (verdict !== "" && !item.dataset.verdict?.split(" ").includes(verdict));
  }
  for (const prompt of all(".prompt"))
    prompt.hidden =
      !prompt.querySelector("[data-verdict]:not([hidden])") && (verdict !== "" || !asked.includes(prompt));
  putNamesFirst(fits, fields.has("mentions"));
  const isActive = verdict !== "" || words.length > 0;
  filterFolders(isActive);
  const output = form.querySelector("output");
  const counts = [tally(".timeline li[data-verdict]", "entries"), tally(".file", "changes")];
  if (output) output.value = isActive ? counts.filter(Boolean).join(", ") : "";
}

/**
 * Where a file's name fits, the files that only mention it wait behind a checkbox.
 * @param {(text: string) => boolean} fits @param {boolean} wantsMentions
 */
function putNamesFirst(fits, wantsMentions) {
  const shown = all(".file:not([hidden])");
  const others = shown.filter(({ dataset }) => !fits(dataset.path?.toLowerCase() ?? ""));
  const isOffered = others.length > 0 && others.length < shown.length;
  for (const file of isOffered ? others : []) file.hidden = !wantsMentions;
  for (const label of all(".mentions")) label.hidden = !isOffered;
  for (const text of all(".mentions span")) text.textContent = `Also ${others.length} that mention it`;
}

/** @param {boolean} isActive */
function filterFolders(isActive) {
  for (const details of opened) details.open = false;
  opened.clear();
  for (const folder of all(".folder")) {
    folder.hidden = folder.querySelector(".file:not([hidden])") === null;
    const details = folder.querySelector("details");
    if (!isActive || folder.hidden || !details || details.open) continue;
    details.open = true;
    opened.add(details);
  }
}

/** @param {string} selector @param {string} noun */
function tally(selector, noun) {
  const items = all(selector);
  return items.length > 0 ? `${items.filter(({ hidden }) => !hidden).length} of ${items.length} ${noun}` : "";
}

/** Shows what a link points at, even if a filter hides it, and takes the keyboard there. @param {string} hash */
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target) return;
  if (filters && target.closest("[hidden]")) {
    filters.reset();
    applyFilters(filters);
  }
  for (let fold = target.closest("details"); fold; fold = fold.parentElement?.closest("details") ?? null)
    fold.open = true;
  // The browser's own jump comes first, and would take the focus away again.
  requestAnimationFrame(() => target.closest("details")?.querySelector("summary")?.focus());
}

/** @param {HTMLButtonElement} button */
async function copy(button) {
  const code = button.parentElement?.querySelector("code");
  const announcement = document.getElementById("announcement");
  if (!code || !announcement) return;
  try {
    await navigator.clipboard.writeText(code.textContent ?? "");
    button.textContent = "Copied";
  } catch {
    // A page that is served over plain HTTP has no clipboard.
    getSelection()?.selectAllChildren(code);
    button.textContent = "Selected";
  }
  announcement.textContent = button.textContent;
  setTimeout(() => {
    button.textContent = "Copy";
    announcement.textContent = "";
  }, COPIED_MS);
}

document.documentElement.classList.add("scripted");
filters?.addEventListener("input", () => applyFilters(filters));
filters?.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLButtonElement) void copy(target);
  const link = target instanceof Element ? target.closest("a") : null;
  if (link) reveal(link.hash);
});
reveal(location.hash);
