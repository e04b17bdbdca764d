package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/mattn/go-isatty"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/redisx"
)

const (
	pollEvery = 200 * time.Millisecond
	lineEvery = 2 * time.Second
	barWidth  = 30
	// batchPatience is how long a batch is followed while no scheduler answers.
	batchPatience = time.Minute
)

// followBatch shows a batch until it ends, and fails unless it ends well.
func (t *terminal) followBatch(ctx context.Context, api *remote, batch answer[flow.Batch]) (err error) {
	b, id := &batch.value, shellWord(safe(batch.value.ID))
	if b.Status == flow.BatchRunning {
		t.say("Batch %s: %s %s%s, at %d a second.", b.ID, b.Op, runCount(b.Total), onVersion(b), b.Rate)
		t.say("It goes on without this command. To stop it: stride batch %s --stop", id)
		if batch, err = t.awaitBatch(ctx, api, batch); err != nil {
			return fmt.Errorf("%w\nThe batch goes on. To follow it again: stride batch %s", err, id)
		}
	}
	t.emit(batch.raw)
	t.showBatch(b)
	switch {
	case b.Failed > 0:
		return fmt.Errorf("refused for %s", runCount(b.Failed))
	case b.Status == flow.BatchStopped:
		return errors.New("the batch was stopped")
	default:
		return nil
	}
}

func (t *terminal) awaitBatch(ctx context.Context, api *remote, batch answer[flow.Batch]) (answer[flow.Batch], error) {
	file, isFile := t.out.to.(*os.File)
	meter := meter{terminal: t, bar: isFile && !t.json && isatty.IsTerminal(file.Fd()), printed: time.Now()}
	defer meter.clear()
	for answered := time.Now(); batch.value.Status == flow.BatchRunning; {
		if meter.show(&batch.value); !redisx.Sleep(ctx, pollEvery) {
			return batch, ctx.Err()
		}
		next, err := get[flow.Batch](ctx, api, route(nil, "batches", batch.value.ID))
		if problem, refused := errors.AsType[*refusal](err); err == nil {
			batch, answered = next, time.Now()
		} else if refused && problem.Status < http.StatusInternalServerError || time.Since(answered) > batchPatience {
			return batch, err
		}
	}
	return batch, nil
}

// meter shows progress: as a bar that is drawn over itself, or as a line now and then.
type meter struct {
	*terminal
	bar     bool
	printed time.Time
	last    string
}

func (m *meter) show(b *flow.Batch) {
	switch text := describeProgress(b); {
	case m.bar:
		filled := barWidth * (b.Done + b.Failed) / max(b.Total, 1)
		fmt.Fprintf(m.out, "\r[%-*s] %s", barWidth, strings.Repeat("#", filled), text)
	case text != m.last && time.Since(m.printed) >= lineEvery:
		m.say("%s", text)
		m.printed, m.last = time.Now(), text
	}
}

func (m *meter) clear() {
	if m.bar {
		fmt.Fprint(m.out, "\r\x1b[K")
	}
}

func describeProgress(b *flow.Batch) string {
	return joinFilled([]string{fmt.Sprintf("%d of %d", b.Done+b.Failed, b.Total), counted("refused", b.Failed)}, ", ")
}

func (t *terminal) showBatch(b *flow.Batch) {
	acted := b.Done - b.Unmatched
	switch {
	case b.Total == 0:
		t.say("No run matches.")
	case b.Status == flow.BatchDryRun:
		t.say("Dry run: it would %s %s%s. Of %d tried, %d would be refused.", b.Op, runCount(b.Total), onVersion(b), b.Done+b.Failed, b.Failed)
	default:
		t.say("Batch %s is %s: %d of %s acted on, %d refused, %d no longer matched.", b.ID, b.Status, acted, runCount(b.Total), b.Failed, b.Unmatched)
	}
	rows := make([][]string, len(b.Errors))
	for i, refused := range b.Errors {
		rows[i] = []string{refused.Run, refused.Detail}
	}
	t.section("Refused", rows...)
}

func onVersion(b *flow.Batch) string { return counted(" on version", b.Version) }

func runCount(n int) string {
	if n == 1 {
		return "1 run"
	}
	return fmt.Sprintf("%d runs", n)
}
