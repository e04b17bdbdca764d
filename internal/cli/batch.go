package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strconv"
	"strings"

	"github.com/stride/stride/flow"
)

type incidentsCommand struct {
	Workflow string `placeholder:"NAME" help:"Only those of this workflow."`
	paging   `embed:""`
}

func (c *incidentsCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	return listing[flow.IncidentGroup]{
		paging: c.paging, name: "incidents", query: url.Values{"workflow": {c.Workflow}},
		none:    "No incidents.",
		heading: []string{"COUNT", "WORKFLOW", "VERSION", "NODE", "CAUSE", "SINCE", "SUCH AS", "MESSAGE"},
		row: func(g flow.IncidentGroup) []string {
			return []string{
				strconv.Itoa(g.Count), g.Workflow, strconv.Itoa(g.Version), cmp.Or(g.Node, "-"), g.Cause,
				localTime(g.Since), g.Run, brief([]byte(g.Message)),
			}
		},
	}.print(ctx, t, api)
}

// target is one run, or all that match a filter.
type target struct {
	ID string `arg:"" optional:"" name:"run" help:"The run's ID. Leave it out to act on all that match a filter."`

	Workflow    string `group:"In place of a run:" placeholder:"NAME" help:"Only runs of this workflow."`
	FromVersion *int   `group:"In place of a run:" placeholder:"N" help:"Only runs that are on this version of it."`
	Status      string `group:"In place of a run:" placeholder:"STATUS" help:"Only runs with this status."`
	Node        string `group:"In place of a run:" placeholder:"NAME" help:"Only runs with an incident at this node."`
	Cause       string `group:"In place of a run:" placeholder:"CAUSE" help:"Only runs with an incident of this cause, as stride incidents lists it, or of this kind."`
	DryRun      bool   `group:"In place of a run:" help:"Change nothing: count the runs, and say which would be refused."`
	Rate        int    `group:"In place of a run:" placeholder:"N" help:"Runs a second; 100 by default."`
	BatchID     string `group:"In place of a run:" name:"id" placeholder:"ID" help:"Name the batch, which makes this command safe to repeat."`
}

func (on *target) filter() flow.Filter {
	f := flow.Filter{Workflow: on.Workflow, Status: flow.Status(strings.ToLower(on.Status)), Node: on.Node, Cause: on.Cause}
	if on.FromVersion != nil {
		f.Version = *on.FromVersion
	}
	return f
}

// Validate is called by kong, which makes its error one of usage.
func (on *target) Validate() error {
	switch filter := on.filter(); {
	case on.FromVersion != nil && filter.Version == 0: // which would match every version
		return errors.New("--from-version must be 1 or more")
	case on.ID == "" && filter == flow.Filter{}:
		return errors.New("expected <run>, or a filter such as --workflow")
	case on.ID != "" && (filter != flow.Filter{} || on.DryRun || on.Rate != 0 || on.BatchID != ""):
		return errors.New("a filter, --dry-run, --rate and --id go in place of <run>, and not with it")
	default:
		return nil
	}
}

type batchRequest struct {
	Op      flow.BatchOp    `json:"op"`
	Filter  flow.Filter     `json:"filter"`
	Rate    int             `json:"rate,omitempty"`
	DryRun  bool            `json:"dry_run,omitempty"`
	ID      string          `json:"id,omitempty"`
	Comment string          `json:"comment,omitempty"`
	Version string          `json:"version,omitempty"`
	Vars    json.RawMessage `json:"vars,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
}

func (on *target) send(ctx context.Context, t *terminal, api *remote, op flow.BatchOp, o operation) error {
	if on.ID != "" {
		return o.send(ctx, t, api, on.ID, string(op))
	}
	if o.Incident != "" {
		return errors.New("--incident names one of a single run; with a filter, use --node or --cause")
	}
	batch, err := post[flow.Batch](ctx, api, route(nil, "runs", "batch"),
		batchRequest{op, on.filter(), on.Rate, on.DryRun, on.BatchID, o.Comment, o.Version, o.Vars, o.Result})
	if err != nil {
		return err
	}
	return t.followBatch(ctx, api, batch)
}

type batchCommand struct {
	ID   string `arg:"" optional:"" name:"batch" help:"The batch to follow until it ends. Leave it out to list those that are running."`
	Stop bool   `help:"Stop it."`
}

// Validate is called by kong.
func (c *batchCommand) Validate() error {
	if c.Stop && c.ID == "" {
		return errors.New("--stop needs a <batch>")
	}
	return nil
}

func (c *batchCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	if c.ID == "" {
		return t.listBatches(ctx, api)
	}
	if c.Stop {
		batch, err := post[flow.Batch](ctx, api, route(nil, "batches", c.ID, "stop"), operation{})
		if err == nil {
			t.emit(batch.raw)
			t.showBatch(&batch.value)
		}
		return err
	}
	batch, err := get[flow.Batch](ctx, api, route(nil, "batches", c.ID))
	if err != nil {
		return err
	}
	return t.followBatch(ctx, api, batch)
}

func (t *terminal) listBatches(ctx context.Context, api *remote) error {
	page, err := get[flow.Page[flow.Batch]](ctx, api, route(nil, "batches"))
	if err != nil {
		return err
	}
	t.emit(page.raw)
	rows := [][]string{{"BATCH", "OP", "WORKFLOW", "PROGRESS", "BY", "STARTED"}}
	for _, b := range page.value.Items {
		rows = append(rows, []string{b.ID, string(b.Op), cmp.Or(b.Filter.Workflow, "-"), describeProgress(&b), b.Actor, localTime(b.StartedAt)})
	}
	if len(rows) == 1 {
		rows[0] = []string{"No batch is running."}
	}
	t.table("", rows...)
	return nil
}
