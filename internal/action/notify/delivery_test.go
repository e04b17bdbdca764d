package notify_test

import (
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/textproto"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/worker"
)

// relay is a mail server that can be slow or moody, as mailpit cannot.
type relay struct {
	url string
	// answer gives the reply to a whole mail; "" hangs up.
	answer func(to string) string

	mu    sync.Mutex
	mails map[string]int // by recipient, whatever the answer
}

func newRelay(t *testing.T, answer func(to string) string) *relay {
	listener := stridetest.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { _ = listener.Close() })
	r := &relay{url: "smtp://" + listener.Addr().String() + "?from=stride@a.test&domain=a.test", answer: answer, mails: map[string]int{}}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go r.talk(textproto.NewConn(conn))
		}
	}()
	return r
}

func (r *relay) talk(conn *textproto.Conn) {
	defer conn.Close()
	to := ""
	for reply := "220 hello"; reply != "" && conn.PrintfLine("%s", reply) == nil; {
		line, err := conn.ReadLine()
		switch reply = "250 ok"; {
		case err != nil:
			return
		case strings.HasPrefix(line, "RCPT TO:<"):
			to, _, _ = strings.Cut(line[len("RCPT TO:<"):], "@")
		case line == "DATA":
			_ = conn.PrintfLine("354 go on")
			if _, err := conn.ReadDotBytes(); err != nil {
				return
			}
			r.mu.Lock()
			r.mails[to]++
			r.mu.Unlock()
			reply = r.answer(to)
		}
	}
}

func (r *relay) requireEachOnce(t *testing.T, people ...string) {
	t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.ContainsFunc(people, func(name string) bool { return r.mails[name] != 1 }) {
		t.Errorf("want one mail for each of %q, got %v", people, maps.Clone(r.mails))
	}
}

func fleetWith(t *testing.T, channel string) *stridetest.Fleet {
	f := stridetest.New(t)
	f.AddScheduler()
	f.AddWorker(worker.Config{Queues: map[string]int{"mail": 1}, Channels: map[string]worker.Channel{"ops": {URL: channel}}})
	return f
}

// telling is a workflow whose notify node has a queue of its own.
func telling(to ...string) string {
	return `{name: w, start: a, nodes: {a: {type: notify, channel: ops, queue: mail, to: [` + strings.Join(to, ", ") + `]}}}`
}

func TestASlowServerGivesEachOfManyPeopleOneMail(t *testing.T) {
	t.Parallel()
	server := newRelay(t, func(string) string {
		time.Sleep(time.Second)
		return "250 ok"
	})
	var people []string
	for i := range 10 {
		people = append(people, fmt.Sprint("p", i))
	}
	f := fleetWith(t, server.url)
	id := f.Begin(f.Define(telling(people...)), nil)
	f.Require(id, flow.Completed)
	f.RequireTidy()
	server.requireEachOnce(t, people...)
	if failed := f.History(id, flow.NodeFailed, flow.NotificationFailed); len(failed) > 0 {
		t.Errorf("%+v", failed[0].Error)
	}
}

func TestANotifyNodeIsRetriedAfterItsRunHasGoneOn(t *testing.T) {
	t.Parallel()
	var up, arrived atomic.Bool
	var ids sync.Map
	f := fleetWith(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if ids.Store(r.Header.Get("webhook-id"), true); up.Load() {
			arrived.Store(true)
		} else {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	id := f.Begin(f.Define(telling()), nil)
	if run := f.Require(id, flow.Completed); len(run.Flags) > 0 {
		t.Fatalf("%+v", run.Flags)
	}
	up.Store(true)
	f.RequireTidy()
	count := 0
	for range ids.Range {
		count++
	}
	if !arrived.Load() || count != 1 {
		t.Errorf("arrived: %v, under %d IDs", arrived.Load(), count)
	}
}

func TestNotificationsWaitForAWorkerThatHasTheirChannel(t *testing.T) {
	t.Parallel()
	var sent atomic.Int32
	hook := serve(t, func(http.ResponseWriter, *http.Request) { sent.Add(1) })
	f := stridetest.Running(t)
	id := f.Begin(f.Define(`{name: w, on_end: {channel: ops}, start: a, nodes: {a: {type: notify, channel: ops}}}`), nil)
	f.Require(id, flow.Completed)
	redistest.Eventually(t, "the old worker has seen both", func() bool {
		seen := map[string]bool{}
		for _, e := range f.History(id, flow.NotificationPostponed, flow.NotificationFailed, flow.NodeFailed) {
			seen[e.Node] = true
		}
		return len(seen) == 2
	})
	f.AddWorker(worker.Config{Channels: map[string]worker.Channel{"ops": {URL: hook}}})
	f.RequireTidy()
	if run := f.Require(id, flow.Completed); sent.Load() != 2 || len(run.Flags) > 0 {
		t.Errorf("%d were sent, with flags %+v", sent.Load(), run.Flags)
	}
}

func TestARefusedMailIsNotOfferedAgain(t *testing.T) {
	t.Parallel()
	var busy atomic.Bool
	server := newRelay(t, func(to string) string {
		switch {
		case to == "gone":
			return "550 no such person"
		case to == "bob" && busy.Load():
			return "451 later"
		}
		return "250 ok"
	})
	r, note := mailRig(t, server.url), request("user:gone", "user:ann", "user:bob")
	busy.Store(true)
	requireFailure(t, r.attempt("k", note), false, "451")
	busy.Store(false)
	requireFailure(t, r.attempt("k", note), true, "no such person")
	server.requireEachOnce(t, "gone", "ann")
}

func TestAMailThatBreaksTheConnectionKeepsNoneFromOthers(t *testing.T) {
	t.Parallel()
	server := newRelay(t, func(to string) string {
		if to == "bad" {
			return ""
		}
		return "250 ok"
	})
	f := fleetWith(t, server.url)
	id := f.Begin(f.Define(telling("ann", "bad", "bob")), nil)
	redistest.Eventually(t, "a retry has failed too", func() bool {
		return len(f.History(id, flow.NodeFailed, flow.NotificationFailed)) >= 2
	})
	server.requireEachOnce(t, "ann", "bob")
}
