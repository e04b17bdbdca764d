package cli

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/stride/stride/flow"
)

func (t *terminal) showEvents(events []flow.Event) {
	if len(events) == 0 {
		return
	}
	rows := [][]string{{"SEQ", "TIME", "STEP", "EVENT", "NODE", "DETAILS"}}
	for _, e := range events {
		rows = append(rows, []string{
			strconv.Itoa(e.Seq), localTime(e.At), strconv.Itoa(e.Superstep), string(e.Type), e.Node, describeEvent(&e),
		})
	}
	t.section("Events", rows...)
}

// describeEvent puts in words all that an event says beyond its type and place.
// It goes by fields, so it also covers types that a newer server adds.
func describeEvent(e *flow.Event) string {
	parts := []string{counted("branch", e.Branch), counted("attempt", e.Attempt), describeSubject(e), describeAct(e), describeEffect(e)}
	if e.Approval != nil {
		parts = append(parts, fmt.Sprintf("asks %s: %s", strings.Join(e.Approval.Assignees, ", "), describeRequest(e.Approval)))
	}
	if e.Fork != nil {
		parts = append(parts, counted("branches:", len(e.Fork.Branches)+len(e.Fork.Items)))
	}
	if e.Error != nil {
		parts = append(parts, describeFailure(e.Error))
	}
	for _, name := range slices.Sorted(maps.Keys(e.Set)) {
		parts = append(parts, name+" = "+brief(e.Set[name]))
	}
	if e.Due != nil {
		parts = append(parts, "due "+localTime(*e.Due))
	}
	parts = append(parts, describeValue(e), e.Message, labelled("stage", e.Stage))
	return phrase(joinFilled(parts, ", "), labelled("→", e.To))
}

func describeValue(e *flow.Event) string {
	var n flow.Notification
	if e.Type == flow.NotificationQueued && json.Unmarshal(e.Value, &n) == nil {
		return describeNotification(&n)
	}
	return labelled("value", brief(e.Value))
}

// describeSubject names the signal, the child run or the source of a fork.
func describeSubject(e *flow.Event) string {
	switch e.Type {
	case flow.SignalReceived:
		return phrase(e.Name, labelled("with key", e.ID))
	case flow.NodeStarted:
		return phrase(e.Name, labelled("as run", e.ID))
	case flow.RunForked:
		return "from " + e.ID
	case flow.RunUpgraded:
		return counted("to version", e.Version)
	case flow.RunReturned:
		return "to its requester"
	case flow.ApprovalClosed:
		return e.ID + " is left undecided"
	default:
		return e.Name
	}
}

func describeRequest(r *flow.Request) string { return phrase(r.Title, brief(r.With)) }

func describeFailure(f *flow.Failure) string {
	return phrase(string(f.Kind)+":", f.Message, brief(f.Body))
}
