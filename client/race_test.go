package client_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/tasks"
)

const racedFlow = `
name: raced
start: ask
nodes:
  ask: {type: approval, assignees: ["group:g"], deadline: {after: "${patience}", to: late}, next: pay}
  pay: {type: action, action: pay}
  late: {type: end, status: failed}`

const races = 1000

// race parks runs, and sets an approval of each against a rival. The rival
// returns nil if it won, and flow.ErrConflict if it lost.
func race(t *testing.T, patience string, lost flow.Status, rival func(f *stridetest.Fleet, run flow.Run) error) {
	var paid sync.Map
	f := stridetest.Running(t, tasks.Define[struct{}, bool]("pay").Handle(func(ctx context.Context, _ struct{}) (bool, error) {
		paid.Store(tasks.Info(ctx).Run, true)
		return true, nil
	}))
	name := f.Define(racedFlow)
	approved := make([]bool, races)
	var all errgroup.Group
	all.SetLimit(25)
	for i := range races {
		all.Go(func() error {
			ctx, id := f.Context(), fmt.Sprint(i)
			started, err := f.Start(ctx, name, flow.Values{"patience": patience}, client.WithID(id), client.WithStarter("sam"), client.WithWait(time.Minute))
			if err != nil || started.Status == lost { // the deadline came before the start's answer
				return err
			}
			rivalErr := make(chan error)
			go func() { rivalErr <- rival(f, started.Run) }()
			if wait := started.WaitingOn[0]; time.Until(*wait.Until) < time.Minute {
				// Aim at the moment when the deadline's task runs, and to both sides of it.
				jitter := rand.New(rand.NewPCG(uint64(i), 0)).IntN(80) - 30
				<-time.After(time.Until(*wait.Until) + time.Duration(jitter)*time.Millisecond)
			}
			mine := f.Approve(ctx, started.WaitingOn[0].ID, flow.Decision{Actor: flow.Actor{Name: "ann", Groups: []string{"g"}}})
			theirs := <-rivalErr
			if approved[i] = mine == nil; (mine == nil) == (theirs == nil) || !errors.Is(errors.Join(mine, theirs), flow.ErrConflict) {
				return fmt.Errorf("run %s: the approval gave %v, and its rival %v", id, mine, theirs) //nolint:errorlint // either may be nil
			}
			return nil
		})
	}
	if err := all.Wait(); err != nil {
		t.Fatal(err)
	}
	f.RequireTidy()
	wins := 0
	for i, won := range approved {
		want := lost
		if won {
			want = flow.Completed
			wins++
		}
		if _, wasPaid := paid.Load(f.Require(fmt.Sprint(i), want).ID); wasPaid != won {
			t.Errorf("run %d: approved %v, paid %v", i, won, wasPaid)
		}
	}
	if t.Logf("the approval won %d of %d", wins, races); wins == 0 || wins == races {
		t.Error("one side always won, so these were no races")
	}
}

func TestApproveRacesWithdraw(t *testing.T) {
	race(t, "1h", flow.Cancelled, func(f *stridetest.Fleet, run flow.Run) error {
		_, err := f.Withdraw(f.Context(), run.ID, client.Withdrawing{Actor: flow.Actor{Name: "sam"}})
		return err
	})
}

func TestApproveRacesReject(t *testing.T) {
	race(t, "1h", flow.Rejected, func(f *stridetest.Fleet, run flow.Run) error {
		return f.Reject(f.Context(), run.WaitingOn[0].ID, flow.Decision{Actor: flow.Actor{Name: "bob", Groups: []string{"g"}}})
	})
}

func TestApproveRacesTheDeadline(t *testing.T) {
	race(t, "100ms", flow.Failed, func(f *stridetest.Fleet, run flow.Run) error {
		for e, err := range f.WatchStream(f.Context(), run.ID, run.Seq) {
			if err != nil || e.Type == flow.DeadlinePassed {
				return err
			}
		}
		return flow.ErrConflict
	})
}
