// The public surface. Whatever is exported here must keep working in every later release.
// biome-ignore-all assist/source/organizeImports: the order is that of docs/library.md

// Projects and errors
export { type ErrorCode, JournalError } from "../journal/base/errors.js";
export type { Project } from "../journal/base/location.js";
export { findProject, type ProjectOptions } from "./system/project.js";

// Record and judge
export type { Labels } from "../journal/run/labels.js";
export type { RunKind } from "../journal/events/run.js";
export type { BlastRadius } from "../journal/events/score.js";
export type { Action, Decision, Policy } from "../journal/events/policy.js";
export type { Change } from "../journal/run/changes.js";
export type { Loss } from "../journal/run/losses.js";
export type { RunResult, RunStatus } from "../journal/run/result.js";
export type { Allowance } from "../journal/recording/allowances.js";
export { allowCall } from "./library/policy/allow.js";
export { type CommandDecision, explainCommand, explainPath } from "./library/policy/explain.js";
export { type ValidPolicy, validatePolicy } from "./library/policy/validate.js";
export { type RunOptions, runCommand } from "./agents/command/run-command.js";
export { openSession } from "./agents/sdk/session.js";
export type { Session, SessionCall, SessionMessage, SessionOptions } from "./agents/sdk/session-types.js";
export type { TranscriptFormat } from "./transcripts/formats.js";
export { type ImportOptions, importTranscript, type TranscriptImport } from "./transcripts/import.js";

// Read
export type { JournalEvent } from "../journal/events/envelope.js";
export type { Step } from "../projections/runs/steps.js";
export { type BlameEntry, blame } from "./library/runs/blame.js";
export { type BlameLine, blameLines } from "./library/runs/blame-lines.js";
export { showFile } from "./library/restore.js";
export { type DiffOptions, diffRun, type RunDiff } from "./library/runs/diff.js";
export { readEvents } from "./library/runs/events.js";
export { type AsOfOptions, type Inspection, inspectRun } from "./library/runs/inspect.js";
export { type ListRunsOptions, listRuns } from "./library/runs/runs.js";
export type { RunSummary } from "../projections/runs/status.js";
export { type KnownProject, listProjects } from "./library/projects/known.js";
export {
  type Overview,
  type OverviewOptions,
  type ProjectOverview,
  readOverview,
} from "./library/projects/overview.js";
export type { OverviewRun } from "./library/projects/project-runs.js";
export type { DayActivity } from "../projections/runs/activity.js";
export type { UndoneParts } from "../journal/rollback/undone-parts.js";
export { listPrompts, listSteps, type PromptSummary } from "./library/runs/steps.js";
export type { CountedChange } from "../projections/runs/review.js";
export { type ProjectStatus, type PromptStatus, type StatusOptions, status } from "./library/runs/status.js";
export { type AcceptOptions, type AcceptResult, accept } from "./library/runs/accept.js";
export type { Verification } from "../journal/maintenance/verify.js";
export { type VerifyOptions, verify } from "./library/runs/verify.js";

// Follow
export { followComparison } from "./library/live/comparison.js";
export { type FollowOptions, followEvents } from "./library/live/events.js";
export { followOverview } from "./library/projects/follow.js";
export { followPack } from "./library/live/pack.js";
export { followBlastRadius, followStatus, followSteps } from "./library/live/runs.js";
export {
  defineProjection,
  followProjection,
  type ProjectionDefinition,
  readProjection,
} from "./library/live/user-projections.js";

// Undo
export type { Undo } from "../journal/rollback/undo-scope.js";
export { type CleanupOptions, type CleanupResult, cleanupRun } from "./library/cleanup.js";
export { recoverRun } from "./library/rollback.js";
export type { RedoOptions } from "../journal/rollback/apply.js";
export type { RedoResult } from "../journal/rollback/redo.js";
export type { RollbackResult } from "../journal/rollback/result.js";
export type { RollbackOptions } from "../journal/rollback/rollback.js";
export type { PromptName, UndoOptions, UndoResult } from "../journal/rollback/undo.js";
export { redo, rollback, undo } from "./library/rollback.js";
export { type RestoreOptions, restore } from "./library/restore.js";
export { type FileHunk, listHunks, type RunHunks } from "./library/hunks/list.js";
export { type HunkOptions, type UndoHunksOptions, undoHunk, undoHunks } from "./library/hunks/undo.js";

// Evaluate and compare
export type { EvaluateOptions, Evaluation } from "../projections/evaluation/evaluation.js";
export { type Gate, gatesMet } from "../projections/rundiff/gate.js";
export type { Comparison } from "../projections/rundiff/report.js";
export { evaluateRun } from "./library/runs/evaluate.js";
export { type CompareOptions, compareRuns, type RunSource } from "./library/rundiff/compare.js";

// Memory and models
export type { Advice } from "../cortex/advice.js";
export { ProviderError, type ProviderFault } from "../cortex/provider.js";
export type { Hit as MemoryHit } from "../cortex/retrieval/search.js";
export type { Card as MemoryCard } from "../projections/memory/card.js";
export { type Answer, type AskOptions, type AskPreview, ask, previewAsk } from "./library/ask/ask.js";
export { readAnswer, type StoredAnswer } from "./library/ask/stored.js";
export { advise } from "./library/memory/advise.js";
export { type Indexing as IndexResult, type IndexOptions, indexMemory } from "./library/memory/embeddings.js";
export { type ContextPack, type PackOptions, packContext } from "./library/memory/pack.js";
export { type SearchOptions, type SearchResult, searchMemory } from "./library/memory/search.js";

// Share
export { type CapsuleExport, type ExportOptions, exportCapsule } from "./library/capsules/export.js";
export { type CapsuleImport, importCapsule, type TrustOptions } from "./library/capsules/import.js";
export { type CapsuleVerification, verifyCapsule } from "./library/capsules/verify.js";
export {
  type Arrival as TeamArrival,
  followTeam,
  type PullOptions,
  type PullResult,
  pullRuns,
} from "./export/nats/pull.js";
export { type PushOptions, type PushResult, pushRuns } from "./export/nats/push.js";
export { exportTrace, type TraceExport, type TraceOptions } from "./export/otlp/export.js";
export { renderComparison } from "./export/report/comparison.js";
export { type Report, type ReportOptions, renderReport } from "./export/report/report.js";

// Look after a store
export type { Replay as ReplayResult } from "../journal/maintenance/replay.js";
export { replayStore } from "./library/maintenance.js";
export type { GcOptions, GcResult } from "../journal/maintenance/gc.js";
export { collectGarbage } from "./library/maintenance.js";
export type { ForgetOptions, ForgetResult } from "../journal/maintenance/forget.js";
export { forgetRun } from "./library/maintenance.js";
export type { RelinkResult } from "../journal/maintenance/relink.js";
export { relinkStore } from "./library/maintenance.js";
export type { RepairResult } from "../journal/maintenance/repair.js";
export { repairStore } from "./library/maintenance.js";
export type { StoreStatus } from "../journal/maintenance/status.js";
export { storeStatus } from "./library/maintenance.js";
