package test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/stridetest"
)

const (
	memoryCap = 512 << 20
	// raceOverhead allows for the race detector's shadow of the heap.
	raceOverhead = 4
)

func TestRequestsPastALimitAreRefusedUnderAMemoryCap(t *testing.T) {
	underAMemoryCap(t, func(api apitest.Caller) {
		for _, c := range requestsPastALimit() {
			// With no length given, the scheduler reads up to the limit, and so does not hang up on the sender.
			api.As("alice").Send(c.method, c.path, io.MultiReader(c.body)).Want(c.status, c.want)
		}
	})
}

func TestRunsPastALimitAreStoppedUnderAMemoryCap(t *testing.T) {
	underAMemoryCap(t, func(api apitest.Caller) {
		for _, c := range runsPastALimit() {
			api.Put("/v1/workflows/big", "name: big\nstart: a\nnodes:\n  "+strings.Join(c.nodes, "\n  ")).Want(http.StatusOK)
			input := fmt.Sprintf(`{"workflow": "big", "input": {"n": 0, "text": %q}}`, strings.Repeat("x", c.text))
			run := apitest.Read[flow.Run](api.Post("/v1/runs?wait=1m", input), http.StatusCreated)
			for minutes := 1; run.Status == flow.Running && minutes < 5; minutes++ { // 100,000 supersteps, on a busy machine
				run = apitest.Read[flow.Run](api.Get("/v1/runs/"+run.ID+"?wait=1m"), http.StatusOK)
			}
			if cause := fmt.Sprint(run.Message, run.Incidents); run.Status != c.status || !strings.Contains(cause, c.want) {
				t.Errorf("want %s for %q, got %s: %.500s", c.status, c.want, run.Status, cause)
			}
		}
	})
}

// underAMemoryCap wants the same processes to do ordinary work afterwards.
func underAMemoryCap(t *testing.T, overdo func(apitest.Caller)) {
	f := newFleet(t, 1, 1)
	for _, p := range f.processes() {
		p.capMemory()
	}
	overdo(f.api)
	f.api.Post("/v1/runs?wait=1m", mixedPurchases(1)[0].start()).Want(http.StatusCreated, `"stage":"paid"`)
	for _, p := range f.processes() {
		peak := p.peakMemory()
		if t.Logf("%s: %d MiB at its peak", p.name, peak>>20); peak > raceOverhead*memoryCap {
			t.Errorf("the %s went past its cap", p.name)
		}
	}
}

type oversizeRequest struct {
	method, path string
	body         io.Reader
	status       int
	want         string
}

func requestsPastALimit() []oversizeRequest {
	var nodes, bomb strings.Builder
	for i := range 2001 {
		fmt.Fprintf(&nodes, "\n  n%d: {type: condition, next: n%d}", i, (i+1)%2001)
	}
	for i := range 20 {
		fmt.Fprintf(&bomb, ", k%d: &k%[1]d [%s0]", i+1, strings.Repeat(fmt.Sprintf("*k%d, ", i), 9))
	}
	text, definition := strings.NewReader, "/v1/workflows/big"
	return []oversizeRequest{
		{http.MethodPost, "/v1/runs", text(`{"workflow": "purchase", "input": {"a": "` + strings.Repeat("x", 4<<20) + `"}}`), http.StatusRequestEntityTooLarge, "4 MiB"},
		{http.MethodPost, "/v1/runs", text(`{"workflow": "purchase", "input": {"a": ` + strings.Repeat("[", 4<<20)), http.StatusUnprocessableEntity, "200"},
		{http.MethodPut, definition, text("name: big\n#" + strings.Repeat("x", 1<<20)), http.StatusRequestEntityTooLarge, "1 MiB"},
		{http.MethodPut, definition, text("name: big\nstart: n0\nnodes:" + nodes.String()), http.StatusUnprocessableEntity, "2000"},
		{http.MethodPut, definition, text("name: " + strings.Repeat("[", 1<<20-10)), http.StatusUnprocessableEntity, "deep"},
		{http.MethodPut, definition, text("{name: big, start: a, nodes: {a: {type: action, action: echo, with: {k0: &k0 0" + bomb.String() + "}}}}"), http.StatusUnprocessableEntity, "alias"},
		{http.MethodPost, "/v1/approvals/batch", text(`{"decision": "approve", "ids": [` + strings.Repeat(`"a~1", `, 1000) + `"a~1"]}`), http.StatusRequestEntityTooLarge, "1000"},
	}
}

type oversizeRun struct {
	nodes  []string
	text   int // bytes in the variable of that name
	status flow.Status
	want   string
}

func runsPastALimit() []oversizeRun {
	fanOut := func(count string) []string {
		return []string{`a: {type: parallel, each: "${lists.range(` + count + `)}", as: i, branch: b, merge: c}`, "b: {type: action, action: echo}", "c: {type: merge}"}
	}
	loop := func(set string) []string {
		return []string{`a: {type: condition, set: {n: "${n + 1}"` + set + `}, next: [{when: n > 0, to: a}, {to: b}]}`, "b: {type: end}"}
	}
	runs := []oversizeRun{
		{loop(`, text: "${text + text}"`), 1, flow.Blocked, "4 MiB"},
		{loop(`, copy: "${n}${text}"`), 1 << 20, flow.Failed, "64 MiB"},
		{fanOut("10001"), 0, flow.Blocked, "10000"},
		{fanOut("1000000000"), 0, flow.Blocked, "range"},
		{[]string{`a: {type: workflow, workflow: big, on_error: [{to: b, set: {why: "${error.message}"}}]}`, `b: {type: end, status: failed, message: "${why}"}`}, 0, flow.Failed, "32"},
	}
	if !hasRaceDetector() { // with which it takes minutes
		runs = append(runs, oversizeRun{loop(""), 0, flow.Failed, "supersteps"})
	}
	return runs
}

// capMemory has the kernel refuse more. The race detector maps far more than it
// uses, so with that only the peak is checked.
func (p *process) capMemory() {
	if hasRaceDetector() {
		return
	}
	if err := unix.Prlimit(p.command.Process.Pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryCap, Max: memoryCap}, nil); err != nil {
		p.t.Fatal(err)
	}
}

func (p *process) peakMemory() (bytes int) {
	status := stridetest.Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", p.command.Process.Pid)))(p.t)
	return stridetest.Must(strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1])))(p.t) << 10
}
