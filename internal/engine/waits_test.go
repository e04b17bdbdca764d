package engine_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"testing"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/tasks"
)

func TestEveryUnfinishedRunSaysWhatItWaitsForAndSinceWhen(t *testing.T) {
	f := stridetest.Running(t,
		tasks.Define[any, bool]("hang").Handle(func(context.Context, any) (bool, error) { <-t.Context().Done(); return true, nil }),
		tasks.Define[any, bool]("fail").Handle(func(context.Context, any) (bool, error) { return false, errors.New("down") }))
	f.Define(`{name: child, start: a, nodes: {a: {type: signal, signal: s}}}`)
	for name, c := range map[string]struct{ node, want string }{
		"running":   {`action, action: hang`, `^task a queue=stride.default running=true`},
		"queued":    {`action, action: echo, queue: idle`, `^task a queue=stride.idle running=false`},
		"back-off":  {`action, action: fail, breaker: own, retry: {backoff: 1h, max_backoff: 1h}`, `^retry a .*until=true down$`},
		"parked":    {`action, action: fail, breaker: bank, retry: {attempts: 1000, backoff: 1ms, max_backoff: 1ms}`, `^retry a .*until=false .*"bank"`},
		"unoffered": {`action, action: nonesuch`, `^retry a .*offers no action "nonesuch"`},
		"paused":    {`action, action: echo`, `^resume a `},
		"blocked":   {`action, action: echo, with: "${typo}"`, `^incident a .*typo`},
		"parent":    {`workflow, workflow: child`, `^child a `},
		"timer":     {`timer, after: 1h`, `^timer a .*until=true`},
		"undoing":   {`action, action: echo, compensate: {action: hang}, next: z}, z: {type: end, status: failed`, `^task a .*running=true undoes=true`},
	} {
		var options []client.StartOption
		if name == "paused" {
			options = append(options, client.WithPause())
		}
		f.Define(fmt.Sprintf(`{name: %s, start: a, nodes: {a: {type: %s}}}`, name, c.node))
		started := stridetest.Must(f.Start(t.Context(), name, nil, options...))(t)
		f.Until(started.ID, name+": "+c.want, func(run flow.Run) bool {
			if check(t, f.LocateTasks(t.Context(), &run)); len(run.WaitingOn) != 1 {
				return false
			}
			w := run.WaitingOn[0]
			said := fmt.Sprintf("%s %s queue=%s running=%t undoes=%t until=%t %s", w.Kind, w.Node, w.Queue, w.Running, w.Compensation, w.Until != nil, w.Reason)
			return regexp.MustCompile(c.want).MatchString(said) && !w.Since.Before(run.StartedAt)
		})
	}
}
