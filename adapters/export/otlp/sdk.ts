// The build bundles this as "#otlp-sdk". Installed, its packages would take 25 MB.
export { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
export { detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
