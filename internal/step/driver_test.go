package step_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/step"
)

// driver is a runtime whose store is a map. Like the Redis runtime on a large
// run, it opens each state with only its head, and by default it never packs.
type driver struct {
	tb      testing.TB
	graph   *graph.Graph
	now     time.Time
	packs   bool
	kept    *step.State // for the next step, as after a commit that keeps a task
	records map[string][]byte
	lists   map[step.Listing]bool
	events  []flow.Event
	tasks   []step.Task // issued and not yet reported on
	mail    step.Reports

	traffic int // bytes of records read and written
}

func parse(tb testing.TB, source string) *graph.Graph {
	tb.Helper()
	w, err := flow.Parse([]byte(source))
	if err != nil {
		tb.Fatal(err)
	}
	return graph.Of(w)
}

func start(tb testing.TB, g *graph.Graph, input string) *driver {
	tb.Helper()
	return startPacked(tb, g, input, false)
}

func startPacked(tb testing.TB, g *graph.Graph, input string, packs bool) *driver {
	tb.Helper()
	d := &driver{tb: tb, graph: g, packs: packs, now: time.Unix(1_800_000_000, 0), records: map[string][]byte{}, lists: map[step.Listing]bool{}}
	d.must(step.Start{Origin: flow.Origin{ID: "r", Version: 1, Nonce: "nonce"}, Starter: "sam", Input: json.RawMessage(input)})
	return d
}

// unstarted is a new run, which packs only if it has nothing to fetch.
func unstarted(packs bool) *step.State {
	var fetch step.Fetch
	if !packs {
		fetch = func(fields []string) ([][]byte, error) { return make([][]byte, len(fields)), nil }
	}
	s, _ := step.Open("", map[string][]byte{}, fetch)
	return s
}

func (d *driver) open() *step.State {
	if d.packs && len(d.records) == 0 {
		return unstarted(true)
	}
	s, err := step.Open(string(d.records[step.HeadField]), map[string][]byte{}, func(fields []string) (values [][]byte, _ error) {
		for _, field := range fields {
			values = append(values, d.records[field])
			d.traffic += len(field) + len(d.records[field])
		}
		return values, nil
	})
	if err != nil {
		d.tb.Fatal(err)
	}
	return s
}

func (d *driver) step(in step.Input) (step.Plan, error) {
	s := cmp.Or(d.kept, d.open())
	d.kept = nil
	plan, err := step.Step(d.graph, s, in, d.now)
	if err != nil {
		return plan, err
	}
	d.traffic += save(d.tb, s, d.records, d.lists)
	if d.packs && s.Seq%3 > 0 {
		d.kept = s
	}
	d.events = append(d.events, plan.Events...)
	d.tasks = append(d.tasks, plan.Tasks...)
	for _, id := range plan.Recalled { // every other one was under way
		if i := slices.IndexFunc(d.tasks, func(t step.Task) bool { return t.TaskID == id }); i >= 0 && id.Dispatch%2 == 0 {
			d.tasks, d.mail = slices.Delete(d.tasks, i, i+1), append(d.mail, step.Report{TaskID: id, Lost: true})
		}
	}
	for _, mail := range plan.Mail {
		d.mail = append(d.mail, mail.Report)
	}
	if len(plan.Revoked) > 0 {
		d.tasks = slices.DeleteFunc(d.tasks, func(t step.Task) bool { return slices.Contains(plan.Revoked, t.TaskID) })
	}
	return plan, nil
}

func (d *driver) must(in step.Input) step.Plan {
	d.tb.Helper()
	plan, err := d.step(in)
	if err != nil {
		d.tb.Fatal(err)
	}
	return plan
}

func save(tb testing.TB, s *step.State, records map[string][]byte, lists map[step.Listing]bool) (size int) {
	changes, err := s.Changes()
	if err != nil {
		tb.Fatal(err)
	}
	for _, r := range changes.Put {
		records[r.Field] = r.Data
		size += len(r.Data)
	}
	for _, field := range changes.Delete {
		delete(records, field)
	}
	for _, l := range changes.Unlist {
		delete(lists, l)
	}
	for _, l := range changes.List {
		lists[l] = true
	}
	s.Saved(&changes)
	return size
}

// report does the first n tasks as `echo` would, and reports on them together.
func (d *driver) report(n int) step.Plan {
	d.tb.Helper()
	reports := make(step.Reports, n)
	for i, task := range d.tasks[:n] {
		reports[i] = d.do(task)
	}
	reports, d.mail, d.tasks = slices.Concat(reports, d.mail), nil, d.tasks[n:]
	return d.must(reports)
}

func (d *driver) do(task step.Task) step.Report {
	if task.Due.After(d.now) {
		d.now = task.Due
	}
	report := step.Report{TaskID: task.TaskID, Node: task.Node}
	if task.Call == nil {
		return report
	}
	var with struct{ Failures int }
	if _ = json.Unmarshal(task.Call.With, &with); task.Call.Attempt <= with.Failures {
		report.Failure = &flow.Failure{Kind: flow.FailureError, Message: "no"}
	} else if report.Result = task.Call.With; report.Result == nil {
		report.Result = json.RawMessage("null")
	}
	return report
}

// finish reports on every task until none is left.
func (d *driver) finish() flow.Run {
	d.tb.Helper()
	for len(d.tasks)+len(d.mail) > 0 || d.open().HasWork() {
		d.report(min(len(d.tasks), 1000))
	}
	return d.run()
}

func (d *driver) run() flow.Run {
	run, err := d.open().Run()
	if err != nil {
		d.tb.Fatal(err)
	}
	return run
}

// requireReplay checks that the history, as it would be stored, gives every
// stored record and list entry, and nothing else.
func (d *driver) requireReplay() {
	d.tb.Helper()
	var events []flow.Event
	stored, err := jsonx.Marshal(d.events)
	if err == nil {
		err = jsonx.Unmarshal(stored, &events)
	}
	s := unstarted(bytes.HasSuffix(d.records[step.HeadField], []byte("\n")))
	if err == nil {
		err = step.Replay(s, events)
	}
	if err != nil {
		d.tb.Fatal(err)
	}
	records, lists := map[string][]byte{}, map[step.Listing]bool{}
	save(d.tb, s, records, lists)
	if !maps.EqualFunc(records, d.records, slices.Equal) || !maps.Equal(lists, d.lists) {
		d.tb.Fatalf("replayed %s %v\nstored %s %v\nof %s", records, lists, d.records, d.lists, d.graph.Definition)
	}
}
