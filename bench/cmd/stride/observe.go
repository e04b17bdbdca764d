package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"

	"github.com/stride/stride/bench/bench"
	"github.com/stride/stride/observability"
)

// observe sets telemetry up as Stride's programs do. A share of the runs is
// traced, through the OTLP exporter, to a loopback sink that only counts bytes.
func observe(ctx context.Context, share float64) (stop func()) {
	var received atomic.Int64
	sink := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		n, _ := io.Copy(io.Discard, r.Body)
		received.Add(n)
	}))
	exporter := "none"
	if share > 0 {
		exporter = "otlp"
	}
	for name, value := range map[string]string{
		"OTEL_TRACES_EXPORTER":               exporter,
		"OTEL_METRICS_EXPORTER":              "none",
		"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": sink.URL,
		"OTEL_TRACES_SAMPLER":                "parentbased_traceidratio",
		"OTEL_TRACES_SAMPLER_ARG":            fmt.Sprint(share),
		"OTEL_BSP_MAX_QUEUE_SIZE":            "1000000", // a dropped span would look cheap
	} {
		bench.Check(os.Setenv(name, value))
	}
	shutdown, err := observability.Setup(ctx, "stride-bench")
	bench.Check(err)
	return func() {
		bench.Check(shutdown(ctx))
		sink.Close()
		if share > 0 && received.Load() == 0 {
			log.Fatal("no span reached the sink")
		}
	}
}
