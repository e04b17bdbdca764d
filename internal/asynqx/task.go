// Package asynqx runs a stock Asynq server on a Redis connection that gives it
// wake-ups, batched dequeue and leases on Redis's clock, and lets Stride's own
// scripts enqueue. It is the only package that knows Asynq's keys and message
// format; its tests pin each assumption against the real library.
package asynqx

import (
	"strconv"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/stride/stride/internal/redisx"
)

// TraceHeader is the task header that holds the W3C trace context.
const TraceHeader = "traceparent"

// Task is an Asynq task.
type Task struct {
	Queue   string
	ID      string
	Type    string
	Payload []byte
	Trace   string
	Timeout time.Duration

	// These are for the monitor. Stride counts attempts itself.
	MaxRetry  int
	Retried   int
	LastError string
}

// The field numbers of Asynq's TaskMessage.
const (
	fieldType     = 1
	fieldPayload  = 2
	fieldID       = 3
	fieldQueue    = 4
	fieldMaxRetry = 5
	fieldRetried  = 6
	fieldError    = 7
	fieldTimeout  = 8
	fieldUnique   = 10
	fieldHeaders  = 15
)

// Message is the task as asynq.Client would store it, in a partition's queue.
func (t *Task) Message(p *redisx.Partition) []byte {
	return t.AppendMessage(make([]byte, 0, 160+len(t.ID)+len(t.Payload)), p)
}

// AppendMessage appends what Message returns.
func (t *Task) AppendMessage(b []byte, p *redisx.Partition) []byte {
	b = appendString(b, fieldType, t.Type)
	b = protowire.AppendBytes(protowire.AppendTag(b, fieldPayload, protowire.BytesType), t.Payload)
	b = appendString(b, fieldID, t.ID)
	b = appendString(b, fieldQueue, p.AsynqName(t.Queue))
	b = appendInt(b, fieldMaxRetry, min(t.MaxRetry, 1<<31-1))
	b = appendInt(b, fieldRetried, t.Retried)
	b = appendString(b, fieldError, t.LastError)
	b = appendInt(b, fieldTimeout, int(t.Timeout/time.Second))
	if t.Trace != "" {
		entry := appendString(appendString(nil, 1, TraceHeader), 2, t.Trace)
		b = protowire.AppendBytes(protowire.AppendTag(b, fieldHeaders, protowire.BytesType), entry)
	}
	return b
}

// readable wraps a message that Asynq cannot decode in one that it can. It would
// drop that one without a word to the handler, whose slot would never be freed.
// It also drops a unique key that Asynq's client would not have made, for which conn
// would take the script that ends the task for an unknown one.
func readable(p *redisx.Partition, queue, id, message string) string {
	kind, err := protoregistry.GlobalTypes.FindMessageByName("asynq.TaskMessage")
	if err != nil {
		return message
	}
	decoded := kind.New()
	if proto.Unmarshal([]byte(message), decoded.Interface()) != nil {
		task := Task{Queue: queue, ID: id, Type: "(not a message of Asynq's)", Payload: []byte(message), Timeout: time.Minute}
		return string(task.Message(p))
	}
	if key := decoded.Get(kind.Descriptor().Fields().ByNumber(fieldUnique)).String(); key != "" && kindOf(key) != "unique" {
		// Of two values for a field, the last counts.
		return string(protowire.AppendString(protowire.AppendTag([]byte(message), fieldUnique, protowire.BytesType), ""))
	}
	return message
}

func appendString(b []byte, field protowire.Number, s string) []byte {
	if s == "" {
		return b
	}
	return protowire.AppendString(protowire.AppendTag(b, field, protowire.BytesType), s)
}

func appendInt(b []byte, field protowire.Number, n int) []byte {
	if n <= 0 {
		return b
	}
	return protowire.AppendVarint(protowire.AppendTag(b, field, protowire.VarintType), uint64(n))
}

// Score is a due time as "seconds.millis". Asynq's own scores are whole
// seconds, and it reads these as well.
func Score(due time.Time) string {
	return strconv.FormatFloat(float64(due.UnixMilli())/1000, 'f', 3, 64)
}
