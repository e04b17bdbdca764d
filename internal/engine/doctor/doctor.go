// Package doctor examines an installation for what would lose or strand runs,
// and says how to mend each thing that it finds. It changes nothing.
package doctor

import (
	"context"
	"fmt"
	"strings"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/engine"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/store"
)

type report struct {
	findings []flow.Finding
	check    string // that is under way
}

func (r *report) add(level flow.Level, fix, format string, args ...any) {
	r.findings = append(r.findings, flow.Finding{Check: r.check, Level: level, Message: fmt.Sprintf(format, args...), Fix: fix})
}

// run makes a check, and reports its summary if it has found nothing.
func (r *report) run(name string, check func() (summary string)) {
	r.check = name
	before := len(r.findings)
	if summary := check(); len(r.findings) == before {
		r.add(flow.LevelOK, "", "%s", summary)
	}
}

// Examine makes every check.
func Examine(ctx context.Context, e *engine.Engine) ([]flow.Finding, error) {
	r := &report{}
	f, err := readFleet(ctx, e)
	if err != nil {
		return nil, err
	}
	if err := r.examineRedis(ctx, e.Store.Redis, f.acceptsLoss()); err != nil {
		return nil, err
	}
	r.run("processes", func() string { return f.checkProcesses(r) })
	r.run("clocks", func() string { return f.checkClocks(r) })
	r.run("queues", func() string { return f.checkQueues(r) })
	r.run("workflows", func() string { return f.checkWorkflows(r) })
	archive, err := e.Store.Archive.ArchiveHealth(ctx)
	if err != nil {
		return nil, err
	}
	r.examineArchive(archive)
	return r.findings, nil
}

// ExamineAt is Examine with no scheduler to ask. Whatever stops it is a finding.
func ExamineAt(ctx context.Context, redisURL string) []flow.Finding {
	findings, err := examineAt(ctx, redisURL)
	if err != nil {
		findings = append(findings, flow.Finding{
			Check: "redis", Level: flow.LevelFail, Message: err.Error(),
			Fix: "check that Redis is up, and that STRIDE_REDIS_URL is the one that the schedulers have",
		})
	}
	return findings
}

func examineAt(ctx context.Context, redisURL string) ([]flow.Finding, error) {
	redis, err := redisx.Dial(ctx, redisURL)
	if err != nil {
		return nil, err
	}
	defer redis.Close()
	installed, err := store.Installed(ctx, redis)
	if err != nil {
		return nil, err
	}
	if !installed { // opening a store would write to a Redis that may be someone else's
		r := &report{}
		err := r.examineRedis(ctx, redis, false)
		r.check = "processes"
		r.add(flow.LevelFail, "if it had runs, restore its backup before you start or restart any process; otherwise start a scheduler and a worker with this STRIDE_REDIS_URL",
			"no process of Stride's has used this Redis, or it has been emptied")
		return r.findings, err
	}
	e, err := engine.Open(ctx, redisURL)
	if err != nil {
		return nil, err
	}
	defer e.Close()
	return Examine(ctx, e)
}

const mostNamed = 3

// some names the first few of a list.
func some(names []string) string {
	if len(names) <= mostNamed {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:mostNamed], ", "), len(names)-mostNamed)
}

func count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
