# Jaeger for `make test-jaeger`: spans in memory, and three loopback ports that the test chooses.
receivers:
  otlp:
    protocols:
      http:
        endpoint: ${env:OTLP_ADDRESS}

exporters:
  jaeger_storage_exporter:
    trace_storage: spans

extensions:
  jaeger_storage:
    backends:
      spans:
        memory:
          max_traces: 1000
  jaeger_query:
    storage:
      traces: spans
    http:
      endpoint: ${env:QUERY_ADDRESS}
    grpc:
      endpoint: ${env:GRPC_ADDRESS}

service:
  extensions: [jaeger_storage, jaeger_query]
  pipelines:
    traces:
      receivers: [otlp]
      exporters: [jaeger_storage_exporter]
  telemetry:
    metrics:
      level: none
