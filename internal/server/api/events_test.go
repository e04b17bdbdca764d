package api_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/server/api"
	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/tasks"
)

// stream is an open answer of server-sent events.
type stream struct {
	t *testing.T
	*bufio.Reader
	read strings.Builder
}

func openStream(t *testing.T, addr, run string) *stream {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	request := stridetest.Must(http.NewRequestWithContext(ctx, http.MethodGet, "http://"+addr+"/v1/runs/"+run+"/events", nil))(t)
	request.Header = http.Header{"Authorization": {"Bearer " + apitest.Token}, "Accept": {"text/event-stream"}}
	response := stridetest.Must(http.DefaultClient.Do(request))(t) //nolint:bodyclose // the context's end closes it
	if kind := response.Header.Get("Content-Type"); response.StatusCode != http.StatusOK || kind != "text/event-stream" {
		t.Fatalf("%s, %s", response.Status, kind)
	}
	return &stream{t: t, Reader: bufio.NewReader(response.Body)}
}

func (s *stream) until(text string) {
	s.t.Helper()
	for line := ""; !strings.Contains(line, text); s.read.WriteString(line) {
		line = stridetest.Must(s.ReadString('\n'))(s.t)
	}
}

// whole reads to a clean end, and returns all that was sent but comments.
func (s *stream) whole() string {
	s.t.Helper()
	return withoutComments(s.read.String() + string(stridetest.Must(io.ReadAll(s))(s.t)))
}

func withoutComments(stream string) string { return strings.ReplaceAll(stream, ": alive\n\n", "") }

// frames is what a stream should hold after a seq, going by the list.
func (s *stack) frames(run string, after int) (frames string) {
	for i, event := range apitest.Read[flow.Page[json.RawMessage]](s.Get("/v1/runs/"+run+"/events"), http.StatusOK).Items[after:] {
		frames += fmt.Sprintf("id: %d\ndata: %s\n\n", after+i+1, event)
	}
	return frames
}

func TestReadersSeeEventsLiveAndResume(t *testing.T) {
	s := newStack(t)
	settle(s.Caller, `{"workflow": "parcel", "id": "a"}`)
	readers := []*stream{openStream(t, s.addr, "a"), openStream(t, s.addr, "a"), openStream(t, s.addr, "a")}
	s.Post("/v1/runs/a/signals/parcel", "{\n\"note\": \"x\\n\\nid: 99\"\r\n}").Want(http.StatusAccepted)
	for _, reader := range readers {
		reader.until(`"type":"signal.awaited","node":"second"`)
	}
	s.Post("/v1/runs/a/signals/parcel", "").Want(http.StatusAccepted)
	for _, reader := range readers {
		if got := reader.whole(); got != s.frames("a", 0) || !strings.Contains(got, "run.ended") {
			t.Errorf("got\n%swant\n%s", got, s.frames("a", 0))
		}
	}

	live := s.With("Accept", "text/event-stream")
	for _, reply := range []apitest.Reply{live.Get("/v1/runs/a/events?cursor=3"), live.With("Last-Event-ID", "3").Get("/v1/runs/a/events?cursor=1")} {
		if got := withoutComments(reply.Want(http.StatusOK).Body); got != s.frames("a", 3) {
			t.Errorf("after 3:\n%s", got)
		}
	}
	last := apitest.Read[flow.Run](s.Get("/v1/runs/a"), http.StatusOK).Seq
	live.With("Last-Event-ID", fmt.Sprint(last)).Get("/v1/runs/a/events").Want(http.StatusNoContent)
	refused(t, live.Get("/v1/runs/b/events"), http.StatusNotFound, `"b"`)
	refused(t, live.With("Last-Event-ID", "-1").Get("/v1/runs/a/events"), http.StatusUnprocessableEntity, "seq")
	s.With("Accept", "*/*").Get("/v1/runs/a/events").Want(http.StatusOK, `{"items":`)
}

func TestShutdownEndsStreamsEvenIfUnread(t *testing.T) {
	s := newStack(t, tasks.Define[struct{}, bool]("flood").Handle(func(ctx context.Context, _ struct{}) (_ bool, err error) {
		for i := 0; i < 200 && err == nil; i++ { // more than a socket holds
			err = tasks.Emit(ctx, strings.Repeat("x", 60<<10))
		}
		return true, err
	}))
	s.Put("/v1/workflows/flood", `{name: flood, start: a, nodes: {a: {type: action, action: flood}}}`).Want(http.StatusOK)
	s.Post("/v1/runs", `{"workflow": "flood", "id": "unread"}`).Want(http.StatusCreated)
	openStream(t, s.addr, "unread")
	s.Get("/v1/runs/unread?wait=1m").Want(http.StatusOK, `"status":"completed"`)
	settle(s.Caller, `{"workflow": "parcel", "id": "a"}`)
	reader := openStream(t, s.addr, "a")
	reader.until("signal.awaited")

	s.stopScheduler()
	if reader.whole(); s.log.has("cutting off") {
		t.Error("a stream held up the shutdown")
	}
}

func TestStreamOutlivesTheServersTimeouts(t *testing.T) {
	s := newStack(t)
	settle(s.Caller, `{"workflow": "parcel", "id": "a"}`)
	handler := api.New(t.Context(), apitest.Token, slog.New(slog.DiscardHandler))
	if err := handler.Connect(t.Context(), s.redis.URL(), nil); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(handler.Close)
	server := httptest.NewUnstartedServer(handler)
	server.Config.WriteTimeout, server.Config.ReadTimeout, server.Config.ReadHeaderTimeout = time.Millisecond, time.Millisecond, time.Minute
	server.Start()
	t.Cleanup(server.Close)

	reader := openStream(t, server.Listener.Addr().String(), "a")
	for range 3 {
		reader.until(": alive")
	}
	s.Post("/v1/runs/a/cancel", "").Want(http.StatusOK)
	if got := reader.whole(); got != s.frames("a", 0) {
		t.Errorf("got\n%s", got)
	}
}
