import { termOf } from "../../projections/memory/terms.js";
import { COUNT } from "./period.js";

const termsOf = (words: string): string[] =>
  words
    .trim()
    .split(/[\s|]+/)
    .map(termOf);

/**
 * Words that fit almost any task. They affect ranking, but cannot make a hit by themselves if the question has
 * other words.
 */
export const VAGUE_TERMS: ReadonlySet<string> = new Set(
  termsOf(`add fix bug make update change improve use implement create new old set setup support handle issue problem
    work try tried involve help file code run agent task time last next way come happen touch modify edit show find
    keep go went thing history previous wrong broken sure really end stop give want word spell contain ask mention appear introduce write wrote
    written made put deal commit diff line claude codex src lib ts js tsx jsx py`),
);

/** Words with which people ask about the journal itself. In a question about history they are no topic. */
export const JOURNAL_TERMS: ReadonlySet<string> = new Set(
  termsOf(`ran session conversation prompt commit first earliest oldest originally right directly immediately came attempt latest newest recent recently lately list explain summarise summary describe give see
    look policy rule reason cause path verdict score blast radius outcome status result step command call tool write
    wrote written delete remove safe safely exactly detail collateral damage project far ${COUNT.replace(/^[^|]+/, "")}`),
);
