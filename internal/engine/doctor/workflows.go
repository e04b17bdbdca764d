package doctor

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/config/named"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/jsonx"
)

// noticeQueue takes the notifications about approvals and ends.
const noticeQueue = "default"

type needKind string

const (
	needsQueue    needKind = "queue"
	needsAction   needKind = "action"
	needsEndpoint needKind = "endpoint"
	needsChannel  needKind = "channel"
	needsChild    needKind = "workflow"
)

// need is something that a workflow asks of the workers of a queue, or a child that it starts.
type need struct {
	kind        needKind
	name, queue string
}

// demand is what the current workflows need.
type demand struct {
	workflows  []string // by name
	unreadable []error
	outdated   []string // for each that only an earlier release would publish, why
	needs      []need   // in the order met
	users      map[need][]string
}

func (d *demand) addWorkflow(name string, g *graph.Graph, err error) {
	if d.workflows = append(d.workflows, name); err != nil {
		d.unreadable = append(d.unreadable, err)
		return
	}
	if len(g.Unpublishable) > 0 {
		d.outdated = append(d.outdated, fmt.Sprintf("workflow %q runs by the rules of an earlier release, and this one would refuse it: %s", name, g.Unpublishable[0]))
	}
	if g.OnEnd != nil {
		d.addOn(noticeQueue, needsChannel, g.OnEnd.Channel, name+" (on_end)")
	}
	definitions, _ := jsonx.Members(jsonx.Member(g.Definition, "nodes")) // it has been compiled
	for _, n := range g.Nodes {
		user := name + "/" + n.Name
		switch {
		case n.Notify != nil:
			d.addOn(n.Call.Queue, needsChannel, n.Notify.Channel, user)
		case n.Call != nil:
			d.addCall(n.Call, definitions[n.Name], user)
		case n.Approval != nil && n.Approval.Channel != "":
			d.addOn(noticeQueue, needsChannel, n.Approval.Channel, user)
		case n.Workflow != "":
			d.add(need{kind: needsChild, name: n.Workflow}, user)
		}
		if n.Compensate != nil {
			d.addCall(&n.Compensate.Call, jsonx.Member(definitions[n.Name], "compensate"), user)
		}
	}
}

// addCall cannot know an endpoint that an expression names.
func (d *demand) addCall(call *graph.CallSpec, definition json.RawMessage, user string) {
	d.addOn(call.Queue, needsAction, call.Action, user)
	with, _ := jsonx.Members(jsonx.Member(definition, "with"))
	if endpoint := jsonx.Text(with["endpoint"]); call.Action == "http" && endpoint != "" && !strings.Contains(endpoint, "${") {
		d.addOn(call.Queue, needsEndpoint, endpoint, user)
	}
}

func (d *demand) addOn(queue string, kind needKind, name, user string) {
	d.add(need{needsQueue, queue, queue}, user)
	d.add(need{kind, name, queue}, user)
}

func (d *demand) add(n need, user string) {
	users := d.users[n]
	if users == nil {
		d.needs = append(d.needs, n)
	}
	if users == nil || users[len(users)-1] != user {
		d.users[n] = append(users, user)
	}
}

func (n need) offeredBy(p *flow.Process) bool {
	same := func(name string) bool { return named.Same(name, n.name) }
	switch n.kind {
	case needsAction:
		return slices.Contains(p.Actions, n.name)
	case needsEndpoint:
		return slices.ContainsFunc(p.Endpoints, same)
	case needsChannel:
		return slices.ContainsFunc(p.Channels, same)
	default:
		return true
	}
}

func (n need) fix() string {
	switch n.kind {
	case needsAction:
		return fmt.Sprintf("add it to the Actions of a worker of queue %q, or correct the node's action or queue", n.queue)
	case needsEndpoint:
		return fmt.Sprintf("set %s on every worker of queue %q", named.Endpoint.Variable(n.name), n.queue)
	case needsChannel:
		return fmt.Sprintf("set %s on every worker of queue %q", named.Channel.Variable(n.name), n.queue)
	default:
		return startWorker(n.queue)
	}
}

func (f *fleet) checkWorkflows(r *report) string {
	for _, err := range f.unreadable {
		r.add(flow.LevelFail, "upgrade Stride, or publish a version that it reads", "%v", err)
	}
	for _, why := range f.outdated {
		r.add(flow.LevelWarn, "mend it, and publish it again", "%s", why)
	}
	for _, n := range f.needs {
		if n.kind != needsChild {
			f.checkOffered(r, n)
		} else if _, published := slices.BinarySearch(f.workflows, n.name); !published {
			r.add(flow.LevelFail, "publish it", "workflow %q is not published; it is used by %s", n.name, some(f.users[n]))
		}
	}
	return "the workers offer all that is named in " + count(len(f.workflows), "workflow")
}

// checkOffered asks for only one worker that has the thing, as a call waits for that one.
func (f *fleet) checkOffered(r *report, n need) {
	served, offered, users := false, false, some(f.users[n])
	for _, p := range f.alive {
		if slices.Contains(p.Queues, n.queue) {
			served, offered = true, offered || n.offeredBy(&p)
		}
	}
	if !served && n.kind == needsQueue {
		r.add(flow.LevelFail, n.fix(), "queue %q has no worker; it is used by %s", n.queue, users)
	} else if served && !offered {
		r.add(flow.LevelFail, n.fix(), "no worker of queue %q offers %s %q; it is used by %s", n.queue, n.kind, n.name, users)
	}
}
