package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/negotiation"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
)

const streamType = "text/event-stream"

const (
	streamBuffer  = 256         // events that are read ahead of a reader
	stalledReader = time.Minute // how long one write may take
	lastWrite     = time.Second // the same, once the scheduler is stopping
)

// keepAlive is well under the minute after which proxies drop a silent answer.
var keepAlive = 15 * time.Second

func (a *API) addEvents() {
	op := get("/v1/runs/{id}/events", "list-events", "List a run's history, oldest first, or follow it live")
	forms := content[flow.Page[flow.Event]](a, jsonType)
	forms[streamType] = &huma.MediaType{Schema: &huma.Schema{
		Type: huma.TypeString, Description: "Server-sent events until the run has ended. Each has its seq as id, and an Event as data.",
	}}
	op.Responses = map[string]*huma.Response{
		"200": {Description: "A page or a stream, as Accept asks", Content: forms},
		"204": {Description: "In place of a stream: the run has ended, and no event is left"},
	}
	route(a, op, func(c *call, ctx context.Context, in *eventsQuery) (*answer[func(huma.Context)], error) {
		if negotiation.SelectQValue(c.request.Header.Get("Accept"), []string{jsonType, streamType}) != streamType {
			return c.listEvents(ctx, in)
		}
		after, over, err := c.resumePoint(ctx, in)
		if over {
			return ok(func(h huma.Context) { h.SetStatus(http.StatusNoContent) }, err)
		}
		return ok(func(huma.Context) {
			if err := c.streamEvents(ctx, in.ID, after); err != nil {
				_ = a.problemOf(ctx, op.OperationID, err) // for the log; the reader learns of it when it reconnects
			}
		}, err)
	})
}

type eventsQuery struct {
	RunID
	Paging
	LastEventID string `header:"Last-Event-ID" doc:"The seq after which a stream resumes. It overrides cursor."`
}

func (c *call) listEvents(ctx context.Context, in *eventsQuery) (*answer[func(huma.Context)], error) {
	page, err := c.history(in.ID).page(ctx, client.Paging(in.Paging))
	return ok(func(h huma.Context) {
		h.SetHeader("Content-Type", jsonType)
		_ = writeJSON(h.BodyWriter(), page) // these events were JSON a moment ago
	}, err)
}

// resumePoint finds all that could refuse a stream while a status can still say so.
func (c *call) resumePoint(ctx context.Context, in *eventsQuery) (after int, over bool, err error) {
	cursor := cmp.Or(in.LastEventID, in.Cursor, "0")
	next, err := c.client.Events(ctx, in.ID, client.Paging{Cursor: cursor, Limit: 1})
	if err != nil {
		return 0, false, err
	}
	if after, err = strconv.Atoi(cursor); err != nil || len(next.Items) > 0 {
		return after, false, err
	}
	run, err := c.client.Run(ctx, in.ID)
	return after, run.Status.Final() && run.Seq <= after, err
}

// streamEvents returns when the run has ended, the reader has gone or the
// scheduler stops. None of those is an error.
func (c *call) streamEvents(ctx context.Context, run string, after int) error {
	ctx, release := c.untilShutdown(ctx)
	defer release()
	frames := make(chan []byte, streamBuffer)
	failed := make(chan error, 1)
	go func() {
		defer close(frames)
		if err := c.frameEvents(ctx, run, after, frames); err != nil && ctx.Err() == nil {
			failed <- err
		}
	}()
	c.sendFrames(ctx, frames)
	select {
	case err := <-failed:
		return err
	default:
		return nil
	}
}

func (c *call) frameEvents(ctx context.Context, run string, after int, frames chan<- []byte) error {
	events := c.history(run)
	for event, err := range c.client.WatchStream(ctx, run, after) {
		if err == nil {
			err = events.redact(ctx, &event)
		}
		if err != nil {
			return err
		}
		data, err := jsonx.Marshal(event) // compact, and so one line
		if err != nil {
			return err
		}
		select {
		case frames <- fmt.Appendf(nil, "id: %d\ndata: %s\n\n", event.Seq, data):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// sendFrames flushes whenever no frame is waiting, so a lone event leaves at once
// and a burst shares its packets.
func (c *call) sendFrames(ctx context.Context, frames <-chan []byte) {
	header := c.writer.Header()
	header.Set("Content-Type", streamType)
	header.Set("Cache-Control", "no-store")
	header.Set("X-Accel-Buffering", "no") // or nginx holds events back
	control := http.NewResponseController(c.writer)
	// A deadline for each write replaces the server's for the whole answer.
	allowWrite := func() {
		_ = control.SetWriteDeadline(time.Now().Add(stalledReader)) // if this fails, so does the write
		if c.api.serving.Err() != nil {
			_ = control.SetWriteDeadline(time.Now().Add(lastWrite))
		}
	}
	defer context.AfterFunc(c.api.serving, allowWrite)()
	beat := time.NewTicker(keepAlive)
	defer beat.Stop()
	comment := []byte(": alive\n\n")
	for frame := comment; frame != nil; {
		allowWrite()
		if _, err := c.writer.Write(frame); err != nil || len(frames) == 0 && control.Flush() != nil {
			return
		}
		select {
		case frame = <-frames:
		case <-beat.C:
			if frame = comment; !c.stillAdmitted(ctx) {
				return
			}
		case <-ctx.Done():
			return
		}
	}
}
