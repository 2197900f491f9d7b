import type { Card } from "../../projections/memory/card.js";
import { END_OF_TIME } from "../../projections/memory/views.js";
import type { Memory } from "../memory.js";
import { byHistory, byId, promptsOf, requestedRun } from "./candidates.js";
import { conceptsOf } from "./concepts.js";
import { type Hit, verifyCandidates } from "./hits.js";
import { isAboutUnknownName } from "./names.js";
import type { Question } from "./question.js";
import { type Relation, relationIn } from "./relative.js";
import type { Neighbour } from "./similarity.js";
import { byTopic } from "./topic.js";

export type { Hit };

export interface SearchRequest {
  question: Question;
  limit: number;
  now: Date;
  /** Ids of runs that come first, whatever the question. */
  runs?: readonly string[] | undefined;
  /** The prompts whose embeddings are near the question's, nearest first. */
  neighbours?: readonly Neighbour[] | undefined;
}

/** The runs that bear on a question, best first. Each is verified, and none is returned just to fill the list. */
export function search(memory: Memory, request: SearchRequest): Hit[] {
  const { question, limit, runs = [] } = request;
  const relation = relationIn(question, request.now);
  const related = relation && hitsByRelation(memory, request, relation);
  const named = [
    ...runs.map((run) => requestedRun(run, ["named"])),
    ...(related ? [] : byId(memory.index, question)),
  ];
  const hits = verifyCandidates(memory.evidence, named, Number.POSITIVE_INFINITY);
  // Beside a named run, "why did it fail?" is about that run and not about failures in general.
  const wider =
    related ?? (named.length > 0 ? hitsByTopicOnly(memory, request) : hitsForQuestion(memory, request));
  const distinct = [...hits, ...wider].filter(
    (hit, at, all) => all.findIndex(({ card }) => card.run_id === hit.card.run_id) === at,
  );
  return distinct.slice(0, limit);
}

function hitsForQuestion(memory: Memory, request: SearchRequest): Hit[] {
  const { question } = request;
  const { states, time, newest, selectsRuns } = question;
  if (states.length === 0 && !question.strict) return hitsByTopicOnly(memory, request);
  if (conceptsOf(question, memory.index).length === 0) {
    const hits = hitsByHistory(memory, request);
    if (hits.length > 0 || question.strict || !states.includes("rolled_back")) return hits;
    // An agent can also be asked to revert something, and then no rollback shows it.
    return rankedHits(memory, {
      ...request,
      question: { ...question, topic: question.stateWords, states: [] },
    });
  }
  if (selectsRuns && (time || newest !== undefined))
    return [...hitsByHistory(memory, request), ...hitsByTopicOnly(memory, request)];
  const found = rankedHits(memory, request);
  if (found.length > 0 || !question.strict) return found;
  const elsewhere = hitsByTopicOnly(memory, request).map(
    withReason("not at the time or in the state that was asked for"),
  );
  if (elsewhere.length > 0 || !(selectsRuns || time)) return elsewhere;
  return hitsByHistory(memory, request).map(withReason("shares no words with the question"));
}

function hitsByHistory(memory: Memory, request: SearchRequest): Hit[] {
  const { question, limit } = request;
  const { time, newest = limit, states, selectsRuns } = question;
  // Like `latest`, "the last run" is one that was observed here.
  const isOwn = ({ imported, kind }: Card): boolean =>
    newest !== 1 || question.kinds.length > 0 || !(imported || kind === "import");
  const hits = verifyCandidates(
    memory.evidence,
    byHistory(memory.index, question),
    Math.min(limit, newest),
    isOwn,
  );
  if (hits.length > 0 || !time || !(selectsRuns || states.length > 0)) return hits;
  // People misremember when something ran, so the newest match from another time is offered, with a reason that
  // says so.
  const anyTime = { ...question, time: undefined, newest: 1, oldest: false };
  return hitsByHistory(memory, { ...request, question: anyTime }).map(
    withReason(`no such run ${time.phrase}; this is the newest from another time`),
  );
}

/** By topic alone, whatever the question says of time and state. */
function hitsByTopicOnly(memory: Memory, request: SearchRequest): Hit[] {
  const question = {
    ...request.question,
    strict: false,
    time: undefined,
    newest: undefined,
    oldest: false,
    kinds: [],
  };
  return conceptsOf(request.question, memory.index).length === 0 && request.question.strict
    ? []
    : rankedHits(memory, { ...request, question }, request.question);
}

function rankedHits({ index, evidence }: Memory, request: SearchRequest, worded = request.question): Hit[] {
  const { question, limit, neighbours } = request;
  if (isAboutUnknownName(worded.topic, index)) return [];
  const candidates = byTopic(index, question, conceptsOf(worded, index), neighbours);
  return verifyCandidates(evidence, candidates, Math.min(limit, question.newest ?? limit));
}

/** Undefined if memory does not hold the work that the question counts from. */
function hitsByRelation(memory: Memory, request: SearchRequest, relation: Relation): Hit[] | undefined {
  const { subject, after, before, phrase, isAdjacent } = relation;
  const [earlier, later] = [after, before].map((anchor) => anchor && placeOf(memory, request, anchor));
  if ((after && !earlier) || (before && !later)) return undefined;
  const anchors = [earlier, later].flatMap((place) => place?.run ?? []);
  const question: Question = {
    ...subject,
    strict: true,
    time: {
      phrase: `${phrase}, taken to be run ${anchors.join(" and ")}`,
      period: [earlier ? earlier.last + 1 : 0, later?.first ?? END_OF_TIME],
    },
    oldest: Number.isFinite(subject.newest) ? subject.oldest : after !== undefined,
    nearest: true,
  };
  if (earlier && later && earlier.last >= later.first) return [];
  return isAdjacent
    ? verifyCandidates(
        memory.evidence,
        byHistory(memory.index, question),
        Math.min(request.limit, subject.newest ?? request.limit),
      )
    : rankedHits(memory, { ...request, question });
}

/** When the prompts of the best hit began. */
function placeOf(
  memory: Memory,
  request: SearchRequest,
  question: Question,
): { run: string; first: number; last: number } | undefined {
  const [found] = search(memory, { ...request, question, limit: 1, runs: [] });
  if (!found) return undefined;
  const times = promptsOf(memory.index, found.card.run_id)
    .filter(({ prompt }) => prompt === (found.prompt ?? prompt))
    .map(({ posting: [time] }) => time);
  return { run: found.card.run_id, first: Math.min(...times), last: Math.max(...times) };
}

function withReason(reason: string): (hit: Hit) => Hit {
  return (hit) => ({ ...hit, reasons: [...hit.reasons, reason] });
}
