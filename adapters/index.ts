// The public surface. Whatever is exported here must keep working in every later release.
// biome-ignore-all assist/source/organizeImports: the order is that of docs/library.md

// Projects and errors
export { type ErrorCode, JournalError } from "../journal/errors.js";
export type { Project } from "../journal/location.js";
export { findProject, type ProjectOptions } from "./project.js";

// Record and judge
export type { RunKind } from "../journal/events/run.js";
export type { BlastRadius } from "../journal/events/score.js";
export type { Action, Decision, Policy } from "../journal/policy.js";
export type { Change } from "../projections/changes.js";
export type { RunResult, RunStatus } from "../projections/result.js";
export { explainPath } from "./policy/explain.js";
export { type ValidPolicy, validatePolicy } from "./policy/validate.js";
export { type RunOptions, runCommand } from "./transaction/run-command.js";
export type { TranscriptFormat } from "./transcripts/formats.js";
export { type ImportOptions, importTranscript, type TranscriptImport } from "./transcripts/import.js";

// Read
export type { JournalEvent } from "../journal/envelope.js";
export type { FollowOptions } from "../journal/follow.js";
export type { Step } from "../projections/steps.js";
export { type BlameEntry, blame } from "./history/blame.js";
export { type DiffOptions, diffRun, type RunDiff } from "./history/diff.js";
export { followEvents, readEvents } from "./history/events.js";
export { type Inspection, inspectRun } from "./history/inspect.js";
export { listRuns, type RunSummary } from "./history/runs.js";
export { listSteps } from "./history/steps.js";
export { type Verification, type VerifyOptions, verify } from "./history/verify.js";

// Undo
export type { Undo } from "../projections/recovery/select.js";
export { type CleanupOptions, type CleanupResult, cleanupRun } from "./recovery/cleanup.js";
export { recoverRun } from "./recovery/recover.js";
export {
  type RedoOptions,
  type RollbackOptions,
  type RollbackResult,
  redo,
  rollback,
} from "./recovery/rollback.js";

// Evaluate and compare
export type { EvaluateOptions, Evaluation } from "../projections/evaluation/evaluation.js";
export { type Gate, gatesMet } from "../projections/rundiff/gate.js";
export type { Comparison } from "../projections/rundiff/report.js";
export { evaluateRun } from "./history/evaluate.js";
export { type CompareOptions, compareRuns } from "./rundiff/compare.js";

// Memory and models
export type { Advice } from "../cortex/advice.js";
export { ProviderError, type ProviderFault } from "../cortex/provider.js";
export type { Hit as MemoryHit } from "../cortex/retrieval/search.js";
export type { Card as MemoryCard } from "../projections/memory/card.js";
export { type Answer, type AskOptions, type AskPreview, ask, previewAsk } from "./ask/ask.js";
export { advise } from "./memory/advise.js";
export { type Indexing as IndexResult, type IndexOptions, indexMemory } from "./memory/embeddings.js";
export { type ContextPack, type PackOptions, packContext } from "./memory/pack.js";
export { type SearchOptions, type SearchResult, searchMemory } from "./memory/search.js";

// Share
export { type CapsuleExport, type ExportOptions, exportCapsule } from "./capsules/export.js";
export { type CapsuleImport, importCapsule, type TrustOptions } from "./capsules/import.js";
export { type CapsuleVerification, verifyCapsule } from "./capsules/verify.js";
export {
  type Arrival as TeamArrival,
  followTeam,
  type PullOptions,
  type PullResult,
  pullRuns,
} from "./nats/pull.js";
export { type PushOptions, type PushResult, pushRuns } from "./nats/push.js";
export { exportTrace, type TraceExport, type TraceOptions } from "./otlp/export.js";
export { renderComparison } from "./report/comparison.js";
export { type Report, type ReportOptions, renderReport } from "./report/report.js";

// Look after a store
export { type Replay as ReplayResult, replayStore } from "./history/replay.js";
export { collectGarbage, type GcOptions, type GcResult } from "./store/gc.js";
export { type RelinkResult, relinkStore } from "./store/relink.js";
export { type RepairResult, repairStore } from "./store/repair.js";
export { type StoreStatus, storeStatus } from "./store/status.js";
