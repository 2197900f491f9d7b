// The command line shows these in its help, so this file stays light.
export const SEARCH_LIMIT = 5;
export const PACK_DEFAULTS = { cards: 4, budget: 4000 } as const;

/** Where agents look for a project's skills. New ones go to the first. */
export const SKILL_FOLDERS = [".agents/skills", ".claude/skills"] as const;

/** 23 MB, and fast on one core. The floors of relevance were tuned with it. */
export const DEFAULT_LOCAL_MODEL = "Xenova/all-MiniLM-L6-v2";
