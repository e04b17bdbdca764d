package worker_test

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/telemetry"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

func TestACrashReachesTheWorkersOwnLog(t *testing.T) {
	f := stridetest.New(t)
	f.AddScheduler()
	crash := tasks.Define[struct{}, struct{}]("crash").Handle(func(context.Context, struct{}) (struct{}, error) { panic("oops") })
	var log bytes.Buffer
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() {
		ended <- worker.Run(ctx, worker.Config{RedisURL: f.Redis.URL(), Actions: []tasks.Handler{crash}, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	}()
	const trace = "0af7651916cd43dd8448eb211c80319c"
	workflow := f.Define(`{name: w, start: a, nodes: {a: {type: action, action: crash, retry: {attempts: 1}}}}`)
	stridetest.Must(f.Start(telemetry.Continue(ctx, "00-"+trace+"-b7ad6b7169203331-00"), workflow, nil, client.WithID("r1")))(t)
	f.Require("r1", flow.Blocked)
	stop()
	if err := <-ended; err != nil || !strings.Contains(log.String(), "action crashed") || !strings.Contains(log.String(), "run=r1 node=a trace_id="+trace) {
		t.Errorf("%v, with the log\n%s", err, &log)
	}
}
