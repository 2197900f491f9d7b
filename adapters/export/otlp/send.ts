import { SpanKind, SpanStatusCode, TraceFlags } from "@opentelemetry/api";
import type { Resource } from "@opentelemetry/resources";
import { loadBundled } from "../../../journal/base/bundled.js";
import { PRODUCT_VERSION } from "../../../journal/base/version.js";
import type { Attributes, Trace, TraceSpan } from "../../../projections/trace/span.js";
import { captureHttpResponses, checkReply } from "./replies.js";
import type * as Sdk from "./sdk.js";

type ReadableSpan = Parameters<Sdk.OTLPTraceExporter["export"]>[0][number];

const NAME = "agentdiff-journal";
const BATCH_SPANS = 512;
const BATCH_CHARACTERS = 1024 * 1024;

/** Sends a trace in batches, and returns what the collector remarked. The exporter reads the OTEL_* settings. */
export async function sendTrace(trace: Trace, url: URL): Promise<string[]> {
  const { OTLPTraceExporter, detectResources, envDetector, resourceFromAttributes } =
    loadBundled<typeof Sdk>("#otlp-sdk");
  const userAgent = `${NAME}/${PRODUCT_VERSION}`;
  const exporter = new OTLPTraceExporter({ url: url.href, userAgent });
  const resource = resourceFromAttributes({ "service.name": "agentdiff" }).merge(
    detectResources({ detectors: [envDetector] }),
  );
  using replies = captureHttpResponses(url, userAgent);
  const remarks = new Set<string>();
  let sent = 0;
  try {
    for (const batch of batchesOf(trace.spans)) {
      const spans = batch.map((span) => readable(span, trace.id, resource));
      const { error } = await new Promise<{ error?: Error }>((resolve) => exporter.export(spans, resolve));
      const remark = checkReply(url, replies.take(), error, sent);
      if (remark) remarks.add(remark);
      sent += batch.length;
    }
  } finally {
    await exporter.shutdown();
  }
  return [...remarks];
}

function* batchesOf(spans: readonly TraceSpan[]): Generator<TraceSpan[]> {
  let [from, size] = [0, 0];
  for (const [at, span] of spans.entries()) {
    size += JSON.stringify(span).length;
    if (size < BATCH_CHARACTERS && at + 1 - from < BATCH_SPANS && at + 1 < spans.length) continue;
    yield spans.slice(from, at + 1);
    [from, size] = [at + 1, 0];
  }
}

/** A tracer would pick its own ids, so the finished spans are built here. */
function readable(span: TraceSpan, traceId: string, resource: Resource): ReadableSpan {
  const { id, parent, name, kind, start, end, error, events, droppedEvents } = span;
  const contextOf = (spanId: string) => ({ traceId, spanId, traceFlags: TraceFlags.SAMPLED });
  const nanoseconds = end[1] - start[1];
  return {
    name: name.toWellFormed(),
    kind: kind === "client" ? SpanKind.CLIENT : SpanKind.INTERNAL,
    spanContext: () => contextOf(id),
    parentSpanContext: parent === undefined ? undefined : contextOf(parent),
    startTime: start,
    endTime: end,
    duration: nanoseconds < 0 ? [end[0] - start[0] - 1, nanoseconds + 1e9] : [end[0] - start[0], nanoseconds],
    status: { code: error === undefined ? SpanStatusCode.UNSET : SpanStatusCode.ERROR },
    attributes: defined({ ...span.attributes, "error.type": error }),
    events: events.map((event) => ({ ...event, attributes: defined(event.attributes) })),
    links: [],
    ended: true,
    resource,
    instrumentationScope: { name: NAME, version: PRODUCT_VERSION },
    droppedAttributesCount: 0,
    droppedEventsCount: droppedEvents,
    droppedLinksCount: 0,
  };
}

/** OTLP strings must be UTF-8, which a file's name need not be. */
function defined(attributes: Attributes): Attributes {
  return Object.fromEntries(
    Object.entries(attributes)
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => [key, typeof value === "string" ? value.toWellFormed() : value]),
  );
}
