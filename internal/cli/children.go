package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/stride/stride/flow"
)

// shownChildren keeps a run with thousands of children to one screen.
const shownChildren = 20

// runReader gives nil for a child that has yet to start.
type runReader func(id string) (*flow.Run, error)

func (r *remote) runs(ctx context.Context) runReader {
	return func(id string) (*flow.Run, error) {
		run, err := get[flow.Run](ctx, r, route(nil, "runs", id))
		if problem, ok := errors.AsType[*refusal](err); ok && problem.Status == http.StatusNotFound {
			return nil, nil
		}
		return &run.value, err
	}
}

// family returns a run, and then up to most of the runs that it waits for, at any
// depth and nearest first.
func (read runReader) family(run *flow.Run, most int) ([]*flow.Run, error) {
	runs := []*flow.Run{run}
	for i := 0; i < len(runs); i++ {
		for _, wait := range runs[i].WaitingOn {
			if wait.Kind != flow.WaitChild || len(runs) > most {
				continue
			}
			if child, err := read(wait.ID); err != nil {
				return nil, err
			} else if child != nil {
				runs = append(runs, child)
			}
		}
	}
	return runs, nil
}

// needsSomeone reports whether a run cannot go on, or not everywhere, by itself.
func needsSomeone(run *flow.Run) bool {
	return isBlocked(run) || isReturned(run) || run.Status == flow.Paused || slices.ContainsFunc(run.WaitingOn, isRequest)
}

func isBlocked(run *flow.Run) bool { return run.Status == flow.Blocked }

func isReturned(run *flow.Run) bool {
	return slices.ContainsFunc(run.WaitingOn, func(w flow.Wait) bool { return w.Kind == flow.WaitResubmit })
}

func isRequest(w flow.Wait) bool { return w.Kind == flow.WaitApproval || w.Kind == flow.WaitSignal }

// failUnlessSound gives the error that a run's status means for an exit code.
func failUnlessSound(status flow.Status) error {
	if status == flow.Blocked || status.Final() && status != flow.Completed {
		return fmt.Errorf("the run is %s", status)
	}
	return nil
}

// failUnlessAllSound also counts a blocked child, for which its parent only waits.
func failUnlessAllSound(family []*flow.Run) error {
	for _, child := range family[1:] {
		if isBlocked(child) {
			return fmt.Errorf("the child run %s is blocked", safe(child.ID))
		}
	}
	return failUnlessSound(family[0].Status)
}

func (t *terminal) showChildren(children []*flow.Run) {
	var rows [][]string
	for _, child := range children[:min(len(children), shownChildren)] {
		row := []string{child.ID, child.Workflow, string(child.Status)}
		if len(child.WaitingOn) == 0 {
			rows = append(rows, row)
		}
		for _, wait := range child.WaitingOn {
			rows = append(rows, append(row, wait.Node, describeWait(wait)))
			row = []string{"", "", ""} // the child is named once
		}
	}
	t.section("Children under way", rows...)
}

func listChildren(ids []string) string {
	if more := len(ids) - shownChildren; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(ids[:shownChildren], ", "), more)
	}
	return strings.Join(ids, ", ")
}
