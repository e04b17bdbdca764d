version: "2"

run:
  allow-parallel-runners: true
  build-tags: [browser, jaeger, release]

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - makezero
    - misspell
    - nilnesserr
    - reassign
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      rules:
        pure-step:
          files: ["**/internal/step/*.go", "!$test"]
          deny:
            - {pkg: github.com/redis, desc: Step does no I/O}
            - {pkg: github.com/hibiken/asynq, desc: Step does no I/O}
            - {pkg: net/http, desc: Step does no I/O}
            - {pkg: os, desc: Step does no I/O}
        definitions:
          files: ["**/flow/*.go", "!$test"]
          deny:
            - {pkg: github.com/redis, desc: definitions know no runtime}
            - {pkg: github.com/hibiken/asynq, desc: definitions know no runtime}
            - {pkg: net/http, desc: definitions know no runtime}
        actions:
          files: ["**/tasks/*.go", "**/breaker/**", "**/internal/action/call/**", "**/internal/action/exec/**", "**/internal/action/httpcall/**", "!$test"]
          deny:
            - {pkg: github.com/redis, desc: actions also run without Redis}
            - {pkg: github.com/hibiken/asynq, desc: actions also run without Redis}
            - {pkg: go.opentelemetry.io/otel/sdk, desc: libraries use only the OpenTelemetry API}
            - {pkg: go.opentelemetry.io/otel/exporters, desc: libraries use only the OpenTelemetry API}
        definition-layer:
          files: ["**/internal/definition/graph/**", "**/internal/definition/expr/**", "**/internal/definition/diagram/**", "**/internal/definition/gotype/**", "!$test"]
          deny:
            - {pkg: github.com/stride/stride/internal/step, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/internal/action, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/internal/redisx, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/internal/asynqx, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/internal/store, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/internal/engine, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/internal/server, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/internal/cli, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/client, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/worker, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/scheduler, desc: it is a higher layer}
        step-layer:
          files: ["**/internal/step/**", "!$test"]
          deny:
            - {pkg: github.com/stride/stride/internal/action, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/internal/redisx, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/internal/asynqx, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/internal/store, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/internal/engine, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/internal/server, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/internal/cli, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/client, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/worker, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/scheduler, desc: it is a higher layer}
        redis-layer:
          files: ["**/internal/redisx/**", "!$test"]
          deny:
            - {pkg: github.com/stride/stride/internal/asynqx, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/internal/store, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/internal/engine, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/internal/server, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/internal/cli, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/client, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/worker, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/scheduler, desc: it is a higher layer}
        asynq-layer:
          files: ["**/internal/asynqx/*.go", "!$test"]
          deny:
            - {pkg: github.com/stride/stride/internal/store, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/internal/engine, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/internal/server, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/internal/cli, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/client, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/worker, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/scheduler, desc: it is a higher layer}
        store-layer:
          files: ["**/internal/store/**", "!$test"]
          deny:
            - {pkg: github.com/stride/stride/internal/engine, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/internal/server, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/internal/cli, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/client, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/worker, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/scheduler, desc: it is a higher layer}
        engine-layer:
          files: ["**/internal/engine/**", "!$test"]
          deny:
            - {pkg: github.com/stride/stride/internal/server, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/internal/cli, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/client, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/worker, desc: it is a higher layer}
            - {pkg: github.com/stride/stride/scheduler, desc: it is a higher layer}
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/stride/stride]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
