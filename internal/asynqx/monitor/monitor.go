// Package monitor serves Asynq's web monitor, asynqmon. Package api says who may see it.
package monitor

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/hibiken/asynqmon"
	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/store"
)

// Path is the root of the monitor's pages.
const Path = "/asynq/"

// asynqmon's page holds inline scripts and styles, and asks Google for fonts.
const contentPolicy = "default-src 'self'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; " +
	"img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

// Monitor answers for all that is below Path.
type Monitor struct{ writable, readOnly http.Handler }

// New returns a monitor that uses the given connections, and so needs no closing.
func New(pool redis.UniversalClient) *Monitor {
	options := asynqmon.Options{
		RootPath: Path, RedisConnOpt: connected{pool}, PayloadFormatter: asynqmon.PayloadFormatterFunc(describe),
		// Only other programs' tasks have results.
		ResultFormatter: asynqmon.ResultFormatterFunc(func(string, []byte) string { return "(hidden)" }),
	}
	m := &Monitor{writable: asynqmon.New(options)}
	options.ReadOnly = true
	m.readOnly = asynqmon.New(options)
	return m
}

type connected struct{ redis.UniversalClient }

func (c connected) MakeRedisClient() any { return c.UniversalClient }

// Serve answers someone who has been let in.
func (m *Monitor) Serve(w http.ResponseWriter, r *http.Request, mayChange bool) {
	w.Header().Set("Content-Security-Policy", contentPolicy)
	w.Header().Set("Cache-Control", "no-store")
	if mayChange {
		m.writable.ServeHTTP(w, r)
	} else {
		m.readOnly.ServeHTTP(w, r)
	}
}

// describe says what a task is for. A call's input is left out, as is all of the
// payload of a task that is not Stride's.
func describe(taskType string, payload []byte) string {
	var task struct {
		Workflow string `json:"workflow,omitempty"`
		Run      string `json:"run,omitempty"`
		StartID  string `json:"id,omitempty"`
		Node     string `json:"node,omitempty"`
	}
	if !strings.HasPrefix(taskType, store.TypePrefix) {
		return "(not a task of Stride's)"
	}
	if jsonx.Unmarshal(payload, &task) != nil {
		return "(unreadable)"
	}
	task.Run, task.StartID = cmp.Or(task.Run, task.StartID), ""
	shown, _ := jsonx.Marshal(&task) // strings always encode
	return string(shown)
}
