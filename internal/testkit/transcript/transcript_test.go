package transcript

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/randflow"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/tasks"
)

var update = flag.Bool("update", false, "rewrite the transcripts from the first runtime")

// runtime is what the script needs of a way to run workflows.
type runtime interface {
	start(t *testing.T, workflows []*flow.Workflow, input json.RawMessage) (run, error)
}

type run interface {
	// settle returns once only outside input or a long timer could move the run.
	settle() (flow.Run, []flow.Event)
	decide(approval string, verdict flow.Verdict, d flow.Decision) error
	approval(id string) flow.ApprovalTask
	setProxy(flow.Proxy) error
	resubmit(sentence) error
	withdraw(sentence) error
	cancel() error
	signal(name string, body json.RawMessage, key string) error
	retry(vars json.RawMessage) error
	skip(result json.RawMessage) error
}

func TestTranscripts(t *testing.T) {
	files := stridetest.Must(filepath.Glob("testdata/*.txtar"))(t)
	if len(files) == 0 {
		t.Fatal("no transcripts")
	}
	for i, r := range runtimes {
		t.Run(r.name, func(t *testing.T) {
			runtime := r.open(t)
			for _, file := range files {
				t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
					t.Parallel()
					play(t, runtime, file, *update && i == 0)
				})
			}
		})
	}
}

func play(t *testing.T, r runtime, file string, rewrite bool) {
	archive := stridetest.Must(txtar.ParseFile(file))(t)
	script := &archive.Files[len(archive.Files)-1]
	p := player{t: t, runtime: r}
	for _, definition := range archive.Files[:len(archive.Files)-1] {
		p.workflows = append(p.workflows, stridetest.Must(flow.Parse(definition.Data))(t))
	}
	var got strings.Builder
	for line := range strings.Lines(string(script.Data)) {
		if command, ok := strings.CutPrefix(line, "> "); ok {
			if got.Len() > 0 {
				got.WriteString("\n")
			}
			got.WriteString(line + p.play(strings.TrimSpace(command)))
		}
	}
	if rewrite {
		script.Data = []byte(got.String())
		if err := os.WriteFile(file, txtar.Format(archive), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if changes := diff.Diff("want", script.Data, "got", []byte(got.String())); changes != nil {
		t.Errorf("%s", changes)
	}
}

type player struct {
	t         *testing.T
	runtime   runtime
	workflows []*flow.Workflow

	run       run
	id        string
	shown     int
	approvals map[string][]string // IDs by node, oldest first
}

func (p *player) play(command string) string {
	if err := p.do(command); err != nil {
		return p.anonymous("refused: " + err.Error() + "\n")
	}
	run, events := p.settle()
	fresh := events[p.shown:]
	p.id, p.shown = run.ID, len(events)
	for _, e := range fresh {
		if e.Type == flow.ApprovalRequested {
			p.approvals[e.Node] = append(p.approvals[e.Node], e.ID)
		}
	}
	return p.anonymous(describe(slices.Clone(fresh), run, p.run.approval))
}

func (p *player) do(command string) (err error) {
	verb, rest, _ := strings.Cut(command, " ")
	switch verb {
	case "start":
		p.shown, p.approvals = 0, map[string][]string{}
		p.run, err = p.runtime.start(p.t, p.workflows, json.RawMessage(rest))
		return err
	case "approve", "reject", "return", "claim", "release", "transfer", "delegate", "add", "remove", "handover":
		return p.decide(flow.Verdict(verb), readSentence(rest))
	case "proxy":
		return p.proxy(readSentence(rest))
	case "resubmit":
		return p.run.resubmit(readSentence(rest))
	case "withdraw":
		return p.run.withdraw(readSentence(rest))
	case "signal": // NAME[#KEY] BODY
		target, body, _ := strings.Cut(rest, " ")
		name, key, _ := strings.Cut(target, "#")
		return p.run.signal(name, json.RawMessage(body), key)
	case "cancel":
		return p.run.cancel()
	case "retry":
		return p.run.retry(json.RawMessage(rest))
	case "skip":
		return p.run.skip(json.RawMessage(rest))
	}
	p.t.Fatalf("unknown command %q", command)
	return nil
}

// anonymous takes out the IDs, which differ from one play to the next.
func (p *player) anonymous(text string) string {
	for node, ids := range p.approvals {
		for _, id := range ids {
			text = strings.ReplaceAll(text, `"`+id+`"`, node)
		}
	}
	if p.id == "" {
		return text
	}
	return strings.ReplaceAll(text, p.id, "RUN")
}

// actions are what the transcripts may call, besides `echo`.
func actions() []tasks.Handler {
	var calls counter
	return []tasks.Handler{
		randflow.Flaky(),
		// count returns how often it has been called with this idempotency key.
		tasks.Define[struct{ Decline bool }, int]("count").Handle(func(ctx context.Context, in struct{ Decline bool }) (int, error) {
			n := calls.add(tasks.IdempotencyKey(ctx))
			if in.Decline {
				return 0, tasks.Permanent(errors.New("declined"))
			}
			return n, nil
		}),
		tasks.Define[struct{}, int]("panic").Handle(func(context.Context, struct{}) (int, error) { panic("oops") }),
		tasks.Define[struct{}, int]("hang").Handle(func(context.Context, struct{}) (int, error) { select {} }),
		tasks.Define[struct{}, int]("later").Handle(func(ctx context.Context, _ struct{}) (int, error) {
			if calls.add(tasks.IdempotencyKey(ctx)) < 3 {
				return 0, tasks.Postpone(0)
			}
			return tasks.Info(ctx).Attempt, nil
		}),
		tasks.Define[struct{ Words []string }, int]("say").Handle(func(ctx context.Context, in struct{ Words []string }) (int, error) {
			for _, word := range in.Words {
				if err := tasks.Emit(ctx, word); err != nil {
					return 0, err
				}
			}
			if tasks.Info(ctx).Attempt == 1 {
				return 0, errors.New("lost for words")
			}
			return len(in.Words), nil
		}),
		tasks.DefineCondition[struct{ Amount int }]("is_large").Handle(func(_ context.Context, in struct{ Amount int }) (bool, error) {
			return in.Amount > 5000, nil
		}),
	}
}

type counter struct {
	sync.Mutex
	counts map[string]int
}

func (c *counter) add(key string) int {
	c.Lock()
	defer c.Unlock()
	if c.counts == nil {
		c.counts = map[string]int{}
	}
	c.counts[key]++
	return c.counts[key]
}
