package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
)

type runsCommand struct {
	Workflow string `placeholder:"NAME" help:"Only runs of this workflow."`
	Status   string `placeholder:"STATUS" help:"Only runs with this status, such as waiting or blocked."`
	Starter  string `placeholder:"NAME" help:"Only runs that this person started."`
	paging   `embed:""`
}

func (c *runsCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	return listing[flow.RunSummary]{
		paging: c.paging, name: "runs", query: url.Values{"workflow": {c.Workflow}, "starter": {c.Starter}, "status": {strings.ToLower(c.Status)}},
		none:    "No runs.",
		heading: []string{"RUN", "WORKFLOW", "STATUS", "STAGE", "STARTED"},
		row: func(r flow.RunSummary) []string {
			return []string{r.ID, r.Workflow, string(r.Status), cmp.Or(r.Stage, "-"), localTime(r.StartedAt)}
		},
	}.print(ctx, t, api)
}

type showCommand struct {
	ID     string `arg:"" name:"run" help:"The run's ID."`
	Events bool   `help:"Add its audit trail. With --json, print only that."`
}

func (c *showCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	if c.Events && t.json {
		events, err := eventsAfter[json.RawMessage](ctx, api, c.ID, 0)
		if err == nil {
			t.emit(fmt.Appendf(nil, `{"items":%s,"next":""}`, jsonx.Array(events)))
		}
		return err
	}
	run, err := get[flow.Run](ctx, api, route(nil, "runs", c.ID))
	if err != nil {
		return err
	}
	t.emit(run.raw)
	if err := t.showRemote(ctx, api, &run.value); err != nil || !c.Events {
		return err
	}
	events, err := eventsAfter[flow.Event](ctx, api, c.ID, 0)
	t.showEvents(events)
	return err
}

// showRemote shows a scheduler's run, with the children that it waits for.
func (t *terminal) showRemote(ctx context.Context, api *remote, run *flow.Run) error {
	if t.json {
		return nil
	}
	family, err := api.runs(ctx).family(run, shownChildren)
	if err == nil {
		t.showDurable(family)
	}
	return err
}

func (t *terminal) showDurable(family []*flow.Run) {
	t.showRun(family)
	if i := slices.IndexFunc(family, isBlocked); i >= 0 {
		t.say("")
		t.say("Once the cause is mended: stride retry %s", shellWord(family[i].ID))
	}
	if i := slices.IndexFunc(family, isReturned); i >= 0 {
		t.say("")
		t.say("It is with its requester: stride resubmit %[1]s --input JSON, or stride withdraw %[1]s", shellWord(family[i].ID))
	}
}

func (t *terminal) showRun(family []*flow.Run) {
	run := family[0]
	t.table("", runFacts(run)...)
	var variables, waits, incidents, flags [][]string
	for _, name := range slices.Sorted(maps.Keys(run.Vars)) {
		variables = append(variables, []string{name, string(run.Vars[name])})
	}
	for _, wait := range run.WaitingOn {
		if wait.Kind != flow.WaitIncident {
			waits = append(waits, []string{cmp.Or(wait.Node, "requester"), describeWait(wait)})
		}
	}
	for _, incident := range run.Incidents {
		incidents = append(incidents, []string{incident.ID, cmp.Or(incident.Node, "start"), describeFailure(&incident.Failure), "since " + localTime(incident.At)})
	}
	for _, flag := range run.Flags {
		flags = append(flags, []string{localTime(flag.At), cmp.Or(flag.Node, "-"), describeFailure(&flag.Failure)})
	}
	t.section("Variables", variables...)
	t.section("Waiting for", waits...)
	t.section("Incidents", incidents...)
	t.section("Flags", flags...)
	t.showChildren(family[1:])
}

func runFacts(run *flow.Run) [][]string {
	var output string
	if jsonx.Kind(run.Output) != "null" && !jsonx.Equal(run.Output, jsonx.Object(run.Vars)) {
		output = string(run.Output)
	}
	return slices.DeleteFunc([][]string{
		{"Run", run.ID},
		{"Workflow", fmt.Sprintf("%s, version %d", run.Workflow, run.Version)},
		{"Status", string(run.Status)},
		{"Stage", run.Stage},
		{"Message", run.Message},
		{"Started", phrase(localTime(run.StartedAt), labelled("by", run.Starter))},
		{"Returns", strings.TrimSpace(counted("", run.Returns))},
		{"Ended", optionalTime(run.EndedAt)},
		{"Parent", run.Parent},
		{"Fork of", run.ForkOf},
		{"Children", listChildren(run.Children)},
		{"Output", output},
	}, lacksValue)
}

func lacksValue(fact []string) bool { return fact[1] == "" }

func describeWait(wait flow.Wait) string {
	when := "since " + localTime(wait.Since)
	switch {
	case wait.Until == nil:
	case isRequest(wait), wait.Kind == flow.WaitCallback:
		when += ", deadline " + localTime(*wait.Until)
	default:
		when += ", until " + localTime(*wait.Until)
	}
	what := string(wait.Kind)
	if wait.Compensation {
		what = "compensation's " + what
	}
	if wait.Running {
		when += ", running"
	} else if wait.Kind == flow.WaitTask && wait.Queue != "" {
		when += ", in queue " + wait.Queue
	}
	return phrase(what, wait.Signal, wait.ID, when, labelled("because", wait.Reason), labelled("with progress", brief(wait.Progress)))
}
