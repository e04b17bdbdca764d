package transcript

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
)

// unshown events are those that timing may move, or that others imply.
var unshown = []flow.EventType{
	flow.SuperstepStarted, flow.SuperstepCompleted, flow.NodeStarted, flow.RunStarted, flow.BranchStarted,
	flow.NotificationSent, flow.NotificationFailed,
}

func describe(events []flow.Event, run flow.Run, approval func(id string) flow.ApprovalTask) string {
	var out strings.Builder
	slices.SortStableFunc(events, func(a, b flow.Event) int { return cmp.Compare(a.Branch, b.Branch) })
	for _, e := range events {
		if !slices.Contains(unshown, e.Type) {
			out.WriteString(describeEvent(&e) + "\n")
		}
	}
	words := []string{"=", string(run.Status)}
	if run.Stage != "" {
		words = append(words, "("+run.Stage+")")
	}
	if run.Output != nil {
		words = append(words, string(run.Output))
	}
	for _, wait := range run.WaitingOn {
		words = append(words, string(wait.Kind)+":"+wait.Node)
		if wait.Kind == flow.WaitApproval {
			words = append(words, "("+strings.Join(approval(wait.ID).Assignees, ", ")+")")
		}
	}
	for _, flag := range run.Flags {
		words = append(words, "flag:"+cmp.Or(flag.Node, "on_end"))
	}
	return out.String() + strings.Join(words, " ") + "\n"
}

func describeEvent(e *flow.Event) string {
	var words []string
	add := func(format, value string) {
		if value != "" {
			words = append(words, fmt.Sprintf(format, value))
		}
	}
	if e.Branch != 0 {
		add("  [%s]", fmt.Sprint(e.Branch))
	}
	add("%s", string(e.Type))
	add("%s", e.Node)
	add("%s", e.Name)
	if e.Type == flow.Output {
		add("%s", fmt.Sprintf("%s in attempt %d", e.Value, e.Attempt))
	}
	if e.Approval != nil {
		add("%q", e.Approval.Title)
		add("of %s", strings.Join(e.Approval.Assignees, ", "))
	}
	add("%s", string(e.Decision))
	add("%s", string(e.Status))
	add("by %s", e.Actor)
	if c := e.Change; c != nil {
		add("for %s", c.For)
		add("to %s", c.To)
		add("with %s", string(e.Value))
		add("seeing %s", string(c.Saw))
	}
	if e.Type == flow.NotificationQueued {
		var n flow.Notification
		_ = json.Unmarshal(e.Value, &n) // what it lacks shows
		add("%s", string(n.Type))
		add("%s", string(n.Status))
		add("to %s", strings.Join(n.To, ", "))
		add("from %s", n.Actor)
		add("with %s", string(n.Data))
	}
	add("%q", cmp.Or(e.Comment, e.Message))
	if e.Error != nil {
		add("(%s)", string(e.Error.Kind)+": "+e.Error.Message)
	}
	if len(e.Set) > 0 {
		add("%s", string(jsonx.Object(e.Set)))
	}
	add("-> %s", e.To)
	return strings.Join(words, " ")
}
