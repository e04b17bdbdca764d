package cli

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/redisx"
)

const streamType = "text/event-stream"

const (
	longestSilence = 45 * time.Second // three of the API's keep-alive comments
	longestOutage  = 5 * time.Minute
)

// streamClient is httpClient with no limit on an answer's time.
var streamClient = &http.Client{CheckRedirect: httpClient.CheckRedirect}

type watchCommand struct {
	ID    string `arg:"" name:"run" help:"The run's ID."`
	After uint   `placeholder:"SEQ" help:"Leave out the events up to this one."`
}

func (c *watchCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	w := &watcher{feed: feed{terminal: t}, api: api, run: c.ID, seq: int(c.After)}
	err := w.follow(ctx)
	if w.close(); err != nil || t.out.err != nil {
		return err
	}
	if w.final == "" { // it ended before --after
		run, err := get[flow.Run](ctx, api, route(nil, "runs", c.ID))
		if err != nil {
			return err
		}
		w.final = run.value.Status
	}
	return failUnlessSound(w.final)
}

// watcher prints a run's events over as many connections as that takes.
type watcher struct {
	feed
	api   *remote
	run   string
	seq   int         // of the last event printed
	final flow.Status // once run.ended was printed
	heard time.Time   // when a stream last gave anything
}

func (w *watcher) follow(ctx context.Context) error {
	pauses := redisx.NewBackOff(50*time.Millisecond, 2*time.Second)
	for {
		began := time.Now()
		again, err := w.connect(ctx)
		switch {
		case !again || w.heard.IsZero(): // a wrong address is no outage
			return err
		case time.Since(w.heard) > longestOutage:
			return fmt.Errorf("%w\nTo go on from here: stride watch %s --after %d", err, shellWord(safe(w.run)), w.seq)
		case w.heard.After(began):
			w.close()
			w.report(errors.New("the stream broke off; connecting again"))
			pauses.Reset()
		}
		if !redisx.Sleep(ctx, pauses.NextBackOff()) {
			return ctx.Err()
		}
	}
}

// connect reads one stream, and says whether its error is worth another try.
func (w *watcher) connect(ctx context.Context) (again bool, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(longestSilence, cancel)
	defer silence.Stop()
	request, err := w.api.request(ctx, http.MethodGet, route(nil, "runs", w.run, "events"), nil)
	if err != nil {
		return false, err
	}
	request.Header.Set("Accept", streamType)
	request.Header.Set("Last-Event-ID", strconv.Itoa(w.seq))
	reply, err := streamClient.Do(request)
	if err != nil {
		return true, w.api.unanswered(request, err)
	}
	defer reply.Body.Close()
	switch status := reply.StatusCode; {
	case status == http.StatusNoContent:
		return false, nil
	case status != http.StatusOK || !strings.HasPrefix(reply.Header.Get("Content-Type"), streamType):
		body, _ := io.ReadAll(reply.Body) // one that is cut short reads as not Stride's
		return status >= http.StatusInternalServerError, w.api.refused(request, status, body)
	}
	return w.read(request, bufio.NewReader(reply.Body), silence)
}

func (w *watcher) read(request *http.Request, stream *bufio.Reader, silence *time.Timer) (again bool, err error) {
	for w.out.err == nil {
		line, err := stream.ReadBytes('\n')
		if errors.Is(err, io.EOF) && w.final != "" {
			break
		} else if err != nil {
			return true, w.api.unanswered(request, err)
		}
		if data, isEvent := bytes.CutPrefix(line, []byte("data: ")); isEvent {
			var e flow.Event
			if json.Unmarshal(data, &e) != nil {
				return false, w.api.notStride(http.StatusOK)
			}
			w.emit(data)
			w.print(&e)
			if w.seq = e.Seq; e.Type == flow.RunEnded {
				w.final = e.Status
			}
		}
		w.heard = time.Now()
		silence.Reset(longestSilence)
	}
	return false, nil
}
