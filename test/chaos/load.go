// Package chaos puts a mixed load on a deployment, and checks what came of it.
//
// The checker shares no code with the engine. It goes by its own ledgers of what
// was acknowledged and of the calls that reached its bank, by the HTTP API, and
// by the names of Redis's keys. Stride's Go client only sends commands.
package chaos

import (
	"context"
	_ "embed"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hibiken/asynq"

	"github.com/stride/stride/client"
	"github.com/stride/stride/internal/testkit/redistest"
)

//go:embed workflows.yaml
var workflows string

// Target is a deployment, by each way into it.
type Target struct {
	// API gives the host:port of a scheduler, which need not be up.
	API    func() string
	Client *client.Client
	Asynq  *asynq.Client
	Redis  *redistest.Deployment // which the checker reads
	// FailsOver says that a replica may take over. What a plain Asynq client was
	// told is then no acknowledgement, so its starts are sent again by the Go client.
	FailsOver bool
}

// Load is the runs of one seed.
type Load struct {
	Target

	bank    bank
	server  *httptest.Server
	http    *http.Client
	runs    []*run
	allowed atomic.Int64
	calm    atomic.Bool // the faults have ended
	drivers sync.WaitGroup
	stop    context.CancelFunc
	shelved sync.Map // IDs of the tasks that an operator has had archived

	mu     sync.Mutex
	report Report
}

// run is the plan of one, and the ledger of what its driver was told.
type run struct {
	id     string
	kind   *scenario
	amount int // from 1 to 999; it picks the run's path too
	way    way

	acknowledged bool
	startTook    time.Duration
	voters       []string // whose votes were acknowledged
	skipped      bool     // an operator took its call for done
}

// NewLoad plans that many runs, and opens the bank that they call.
func NewLoad(tb testing.TB, seed uint64, runs int) *Load {
	l := &Load{
		bank: bank{runs: map[string]effects{}}, report: Report{Violations: map[Property][]string{}},
		http: &http.Client{Timeout: callTimeout, Transport: &http.Transport{MaxIdleConnsPerHost: 256}},
	}
	l.server = httptest.NewServer(&l.bank)
	tb.Cleanup(l.server.Close)
	tb.Cleanup(l.http.CloseIdleConnections)
	dice := rand.New(rand.NewPCG(seed, 0))
	for i := range runs {
		kind := &scenarios[dice.IntN(len(scenarios))]
		l.runs = append(l.runs, &run{id: fmt.Sprintf("%s-%d-%d", kind.workflow, seed, i), kind: kind, amount: 1 + dice.IntN(999), way: way(dice.IntN(int(ways)))})
	}
	return l
}

// BankURL is what workers need as the endpoint "bank".
func (l *Load) BankURL() string { return l.server.URL }

var workflowName = regexp.MustCompile(`(?m)^name: (\w+)`)

// Allow lets that many runs have started, so that the load cannot outrun the faults.
func (l *Load) Allow(runs int) { l.allowed.Store(int64(runs)) }

// Begin publishes the workflows, and starts the runs evenly over a period, as they are allowed.
func (l *Load) Begin(tb testing.TB, target Target, period time.Duration) {
	tb.Helper()
	l.Target = target
	for source := range strings.SplitSeq(workflows, "---\n") {
		if err := l.send(tb.Context(), http.MethodPut, "/v1/workflows/"+workflowName.FindStringSubmatch(source)[1], source, nil); err != nil {
			tb.Fatal(err)
		}
	}
	var ctx context.Context
	ctx, l.stop = context.WithCancel(tb.Context())
	tb.Cleanup(l.drivers.Wait)
	l.drivers.Go(func() {
		due := time.Now()
		for i, r := range l.runs {
			for i >= int(l.allowed.Load()) && ctx.Err() == nil {
				sleep(ctx, firstPause)
				due = time.Now()
			}
			due = due.Add(period / time.Duration(len(l.runs)))
			sleep(ctx, time.Until(due))
			l.drivers.Go(func() { l.drive(ctx, r) })
		}
	})
}

func (l *Load) drive(ctx context.Context, r *run) {
	began := time.Now()
	err := l.start(ctx, r)
	r.startTook = time.Since(began)
	if r.acknowledged = err == nil; err == nil && r.kind.drive != nil {
		err = r.kind.drive(ctx, l, r)
	}
	if err != nil {
		l.object(Answered, r.id, "%v", err)
	}
}

// Shelve tells the checker that an operator has had a task archived, which
// Asynq then keeps.
func (l *Load) Shelve(task string) { l.shelved.Store(task, true) }

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
