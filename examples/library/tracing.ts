import { useOpenTelemetry } from "@envelop/opentelemetry";
import { BasicTracerProvider, SimpleSpanProcessor, type SpanExporter } from "@opentelemetry/sdk-trace-base";
import { createGateway, type Settings } from "sair-graphql";

export function tracedGateway(settings: Settings, exporter: SpanExporter) {
  const provider = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
  // `variables`, `result` and `resolvers` would each copy solvers into the spans.
  return createGateway({ settings, plugins: [useOpenTelemetry({ traceIdInResult: "traceId" }, provider)] });
}
