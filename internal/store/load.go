package store

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/step"
)

// The outcomes of a load or commit that call for something other than giving up.
var (
	// ErrRace says that another writer came between: load again.
	ErrRace = errors.New("the run has changed")
	// ErrStale says that the task has been reported on, reissued or revoked.
	ErrStale = errors.New("the task is stale")
)

// loadBytes stands for a reply's size, which is not known beforehand. It keeps a
// bundle of the largest runs that are loaded whole to a few megabytes.
const loadBytes = 2 * largeRecord

// mailBytes is about the most of a mailbox that one drain takes.
const mailBytes = 8 << 20

// Loading says who loads a run, and what for.
type Loading struct {
	Run   string
	Token string        // the writer's, the same for all of its tries
	Turn  time.Duration // if not 0, other writers are kept out for this long
	Drain string        // the ID of the drain task, to read the mailbox as well
	Hints []string      // records that the step will read
}

// Load reads a run for a step.
func (s *Runs) Load(ctx context.Context, l Loading) (*step.State, step.Reports, error) {
	call := redisx.Call{ReplyBytes: loadBytes, Args: redisx.NewArgs(l.Run, l.Token, l.Drain).Int(l.Turn.Milliseconds()).Add(l.Hints...)}
	if l.Drain != "" {
		call.ReplyBytes = mailBytes
	}
	answer, err := s.loads.Do(ctx, s.conn.PartitionOf(l.Run), call)
	if err != nil {
		return nil, nil, err
	}
	reply, _ := answer.([]any)
	switch reply[0] {
	case "stale":
		return nil, nil, ErrStale
	case "busy":
		return nil, nil, ErrRace
	}
	mail := reply[2:]
	reports := make(step.Reports, len(mail))
	for i, report := range mail {
		if err := jsonx.Unmarshal([]byte(text(report)), &reports[i]); err != nil {
			return nil, nil, fmt.Errorf("mailbox of run %q: %w", l.Run, err)
		}
	}
	state, err := s.openSnapshot(ctx, l.Run, reply[1])
	return state, reports, err
}

// text is a string in a reply; a nil is empty.
func text(reply any) string {
	s, _ := reply.(string)
	return s
}

// record is nil for a field that does not exist: no record is empty.
func record(reply any) []byte {
	if s := text(reply); s != "" {
		return []byte(s)
	}
	return nil
}

// openSnapshot opens what the Lua function snapshot returned.
func (s *Runs) openSnapshot(ctx context.Context, run string, snapshot any) (*step.State, error) {
	spread, ok := snapshot.([]any)
	if !ok {
		return openRecords(run, text(snapshot), nil, nil)
	}
	head, fields := text(spread[1]), spread[2].([]any)
	records := make(map[string][]byte, len(fields)/2)
	for i := 0; i < len(fields); i += 2 {
		if name := text(fields[i]); isRecord(name) {
			records[name] = record(fields[i+1])
		}
	}
	if spread[0] == "all" {
		return openRecords(run, head, records, nil)
	}
	var version string
	state, err := openRecords(run, head, records, func(fields []string) ([][]byte, error) {
		return s.fetch(ctx, run, version, fields)
	})
	if err == nil {
		version = strconv.Itoa(state.Seq)
	}
	return state, err
}

// isRecord reports whether a field of a run holds a record other than its head.
func isRecord(field string) bool { return field[0] != '_' && field != step.HeadField }

func noRun(run string) error { return fmt.Errorf("run %.200q %w", run, flow.ErrNotFound) }

func openRecords(run, head string, records map[string][]byte, fetch step.Fetch) (*step.State, error) {
	if head == "" {
		return nil, noRun(run)
	}
	state, err := step.Open(head, records, fetch)
	if err != nil {
		return nil, fmt.Errorf("run %q: %w", run, err)
	}
	return state, nil
}

func (s *Runs) fetch(ctx context.Context, run, version string, fields []string) ([][]byte, error) {
	reply, err := s.conn.Pool.HMGet(ctx, runKey(s.conn.PartitionOf(run), run), append([]string{versionField}, fields...)...).Result()
	if err != nil {
		return nil, err
	}
	if reply[0] != version {
		return nil, ErrRace
	}
	values := make([][]byte, len(fields))
	for i := range values {
		values[i] = record(reply[i+1])
	}
	return values, nil
}
