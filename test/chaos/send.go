package chaos

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/test/outsider"
)

const (
	callTimeout = 5 * time.Second
	firstPause  = 100 * time.Millisecond
	lastPause   = 2 * time.Second
)

// way is how a run is started. Its other commands go by HTTP, unless it is byClient.
type way int

const (
	byClient way = iota
	byHTTP
	byAsynq
	ways
)

// refusals are answers, by their HTTP status. After any other error a call is sent again.
var refusals = map[int]error{
	http.StatusForbidden: flow.ErrForbidden, http.StatusNotFound: flow.ErrNotFound,
	http.StatusConflict: flow.ErrConflict, http.StatusUnprocessableEntity: flow.ErrInvalid,
}

// insist sends a call until it is acknowledged or refused.
func insist(ctx context.Context, send func() error) (err error) {
	poll(ctx, func() bool {
		err = send()
		for _, refusal := range refusals {
			if errors.Is(err, refusal) {
				return true
			}
		}
		return err == nil
	})
	return err
}

// poll calls done until it is true or ctx ends, and at least once.
func poll(ctx context.Context, done func() bool) {
	for pause := firstPause; !done() && ctx.Err() == nil; pause = min(2*pause, lastPause) {
		sleep(ctx, pause)
	}
}

// send insists on a call of the API. headers are names and values in turn.
func (l *Load) send(ctx context.Context, method, path, body string, reply any, headers ...string) error {
	return insist(ctx, func() error {
		request, err := http.NewRequestWithContext(ctx, method, "http://"+l.API()+path, strings.NewReader(body))
		if err != nil {
			return err
		}
		request.Header.Set("Authorization", "Bearer "+apitest.Token)
		for header := range slices.Chunk(headers, 2) {
			request.Header.Set(header[0], header[1])
		}
		return l.exchange(request, reply)
	})
}

func (l *Load) exchange(request *http.Request, reply any) error {
	response, err := l.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	switch status := response.StatusCode; {
	case err != nil:
		return err
	case refusals[status] != nil:
		return fmt.Errorf("%s: %w: %s", request.URL.Path, refusals[status], body)
	case status >= http.StatusMultipleChoices:
		if status != http.StatusServiceUnavailable && status != http.StatusTooManyRequests {
			l.object(Answered, request.URL.Path, "%s", body)
		}
		return fmt.Errorf("%s: %s", request.URL.Path, body)
	case reply == nil:
		return nil
	}
	return json.Unmarshal(body, reply)
}

func (l *Load) start(ctx context.Context, r *run) error {
	input := fmt.Sprintf(`{"ref": %q, "amount": %d}`, r.id, r.amount)
	body := fmt.Sprintf(`{"workflow": %q, "id": %q, "input": %s}`, r.kind.workflow, r.id, input)
	switch r.way {
	case byHTTP:
		return l.send(ctx, http.MethodPost, "/v1/runs", body, nil)
	case byAsynq:
		err := insist(ctx, func() error {
			_, err := outsider.Start(ctx, l.Asynq, []byte(body))
			return err
		})
		if !l.FailsOver {
			return err
		}
		sleep(ctx, time.Second)
	}
	return insist(ctx, func() error {
		_, err := l.Client.Start(ctx, r.kind.workflow, json.RawMessage(input), client.WithID(r.id))
		return err
	})
}

func (l *Load) vote(ctx context.Context, r *run, approval, voter string, verdict flow.Verdict) error {
	if r.way != byClient {
		return l.send(ctx, http.MethodPost, "/v1/approvals/"+approval+"/"+string(verdict), "", nil, "Stride-Actor", voter, "Stride-Groups", "managers")
	}
	return insist(ctx, func() error {
		return l.Client.Decide(ctx, approval, verdict, flow.Decision{Actor: flow.Actor{Name: voter, Groups: []string{"managers"}}})
	})
}

func (l *Load) signal(ctx context.Context, r *run, word string) error {
	if r.way != byClient {
		return l.send(ctx, http.MethodPost, "/v1/runs/"+r.id+"/signals/word", `"`+word+`"`, nil, "Idempotency-Key", word)
	}
	return insist(ctx, func() error { return l.Client.Signal(ctx, r.id, "word", client.Signalling{Body: word, Key: word}) })
}

// view is what the API says of a run.
type view struct {
	Status    string
	Seq       int
	Output    json.RawMessage
	Children  []string
	Incidents []struct{ ID, Kind, Message string }
	WaitingOn []struct{ Kind, Node, ID, Reason string } `json:"waiting_on"`
}

func (v *view) ended() bool {
	return slices.Contains([]string{"completed", "rejected", "failed", "cancelled"}, v.Status)
}

func (l *Load) read(ctx context.Context, id string) (v view, err error) {
	err = l.send(ctx, http.MethodGet, "/v1/runs/"+id, "", &v)
	return v, err
}

// await returns a run once it exists and is as wanted, or has ended.
func (l *Load) await(ctx context.Context, r *run, wanted func(view) bool) (v view, err error) {
	poll(ctx, func() bool {
		lasting := !l.FailsOver || l.calm.Load() // until then, a failover may undo an end
		v, err = l.read(ctx, r.id)
		return err == nil && (v.ended() && lasting || wanted(v))
	})
	if ctx.Err() != nil {
		return v, fmt.Errorf("its driver waited in vain: %+v, %w", v, errors.Join(err, ctx.Err()))
	}
	return v, nil
}

// awaitStart is for a command that must not overtake a plain Asynq start.
func (l *Load) awaitStart(ctx context.Context, r *run) (err error) {
	if r.way == byAsynq {
		_, err = l.await(ctx, r, func(view) bool { return true })
	}
	return err
}

// onRun sends a command to a run that has been acknowledged. A master that has
// been replaced, and does not know it yet, may not have the run.
func (l *Load) onRun(ctx context.Context, command func() error) (err error) {
	poll(ctx, func() bool {
		err = command()
		return !l.FailsOver || !errors.Is(err, flow.ErrNotFound)
	})
	return err
}
