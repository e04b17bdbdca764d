package flow

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/jsonx"
)

// Builder writes a definition in Go. Its methods return it, so that calls can
// be chained, and [Builder.Build] reports whatever is wrong.
type Builder struct {
	header struct {
		Name        string              `json:"name"`
		Description string              `json:"description,omitzero"`
		Input       json.RawMessage     `json:"input,omitzero"`
		Stages      []string            `json:"stages,omitzero"`
		Schedule    json.RawMessage     `json:"schedule,omitzero"`
		Calendars   map[string]Calendar `json:"calendars,omitzero"`
		OnEnd       json.RawMessage     `json:"on_end,omitzero"`
		Start       Route               `json:"start,omitzero"`
		Nodes       json.RawMessage     `json:"nodes"`
	}
	names    []string
	nodes    [][]byte             // members of the JSON object, in the order of names
	calls    map[string]typedCall // by node
	problems []Problem
}

// New starts the definition of a workflow.
func New(name string) *Builder {
	b := &Builder{}
	b.header.Name = name
	return b
}

// Description says what the workflow is for.
func (b *Builder) Description(text string) *Builder {
	b.header.Description = text
	return b
}

// Input gives the JSON Schema of a run's input, as JSON text. [SchemaOf] makes one
// from a Go type.
func (b *Builder) Input(schema string) *Builder {
	var err error
	if b.header.Input, err = jsonx.Clean([]byte(schema)); err != nil {
		b.problems = append(b.problems, Problem{Message: "input: " + err.Error()})
	}
	return b
}

// Stages declares the business states that nodes may name.
func (b *Builder) Stages(stages ...string) *Builder {
	b.header.Stages = append(b.header.Stages, stages...)
	return b
}

// Schedule starts runs by the clock.
type Schedule struct {
	Cron        string // five fields, six with seconds first, or such as "@daily" and "@every 5m"
	Timezone    string // an IANA name; UTC if empty
	Input       any    // of each run
	SkipOverlap bool   // drops a tick while the run of the last one is unfinished
}

// Schedule has runs started by the clock, once the workflow is published.
func (b *Builder) Schedule(schedule Schedule) *Builder {
	v := Values{}
	put(v, "cron", schedule.Cron)
	put(v, "timezone", schedule.Timezone)
	put(v, "input", schedule.Input)
	if schedule.SkipOverlap {
		v["overlap"] = "skip"
	}
	b.header.Schedule = b.encode("schedule", v)
	return b
}

// Calendar says which hours are business hours. On a node that names it, only
// those count, and a day is the hours of one working day. A [time.Duration] has no
// days, so write them as text in the field beside it: AfterExpr: "2d".
type Calendar struct {
	Timezone string   `json:"timezone,omitzero"` // an IANA name; UTC if empty
	Days     []string `json:"days,omitzero"`     // such as "mon"; Monday to Friday if nil
	Hours    []string `json:"hours,omitzero"`    // ranges; "09:00-17:00" if nil
	Holidays []string `json:"holidays,omitzero"` // such as "2027-12-25"
}

// Calendar declares a calendar that approvals, timers and signals may name.
func (b *Builder) Calendar(name string, calendar Calendar) *Builder {
	if _, taken := b.header.Calendars[name]; taken {
		b.problems = append(b.problems, Problem{Message: fmt.Sprintf("calendars: %q is added twice", name)})
	}
	if b.header.Calendars == nil {
		b.header.Calendars = map[string]Calendar{}
	}
	b.header.Calendars[name] = calendar
	return b
}

// OnEnd is the message that is sent when a run ends. Its fields work as in a [Notify].
type OnEnd struct {
	Channel string
	To      []string
	With    any
}

// OnEnd has a message sent when a run ends.
func (b *Builder) OnEnd(message OnEnd) *Builder {
	b.header.OnEnd = b.encode("on_end", Values{}.message(message.Channel, message.To, message.With))
	return b
}

func (b *Builder) encode(field string, v Values) json.RawMessage {
	encoded, err := jsonx.Encode(v)
	if err != nil {
		b.problems = append(b.problems, Problem{Message: field + ": " + err.Error()})
	}
	return encoded
}

// Start says where a run begins. Without it, that is the first node.
func (b *Builder) Start(route Route) *Builder {
	b.header.Start = route
	return b
}

// Node adds a node. Its values are encoded now, by the rules of encoding/json.
func (b *Builder) Node(name string, node Node) *Builder {
	encoded, err := encodeNode(node)
	if slices.Contains(b.names, name) {
		err = errors.New("added twice")
	}
	if err != nil {
		b.problems = append(b.problems, Problem{Node: name, Message: err.Error()})
		return b
	}
	if call, ok := node.(typedCall); ok {
		if b.calls == nil {
			b.calls = map[string]typedCall{}
		}
		b.calls[name] = call
	}
	b.names = append(b.names, name)
	b.nodes = append(b.nodes, fmt.Appendf(nil, "%s:%s", jsonx.String(name), encoded))
	return b
}

func encodeNode(node Node) (json.RawMessage, error) {
	if node == nil {
		return nil, errors.New("is nil")
	}
	return jsonx.Encode(node.definition())
}

// Build checks the definition as [Parse] would, and then each [Call] against its
// action's types. Its error is a [*DefinitionError], whose problems name nodes and
// fields but no lines.
func (b *Builder) Build() (*Workflow, error) {
	if len(b.problems) > 0 {
		return nil, &DefinitionError{Problems: slices.Clone(b.problems)}
	}
	definition := b.header
	if definition.Start == nil && len(b.names) > 0 {
		definition.Start = To(b.names[0])
	}
	definition.Nodes = fmt.Appendf(nil, "{%s}", bytes.Join(b.nodes, []byte(",")))
	source, err := jsonx.Encode(definition)
	if err != nil {
		return nil, &DefinitionError{Problems: []Problem{{Message: err.Error()}}}
	}
	workflow, err := Parse(source)
	if refusal, ok := errors.AsType[*DefinitionError](err); ok {
		for i := range refusal.Problems {
			refusal.Problems[i].Line, refusal.Problems[i].Column = 0, 0
		}
	}
	if err != nil {
		return nil, err
	}
	if problems := b.checkCalls(graph.Of(workflow)); problems != nil {
		return nil, &DefinitionError{Problems: problems}
	}
	return workflow, nil
}

func (b *Builder) checkCalls(g *graph.Graph) (problems []Problem) {
	for _, node := range g.Nodes {
		if call, ok := b.calls[node.Name]; ok {
			problems = append(problems, call.check(node)...)
		}
	}
	return problems
}

// MustBuild is [Builder.Build] for package-level variables: it panics on an error.
func (b *Builder) MustBuild() *Workflow {
	workflow, err := b.Build()
	if err != nil {
		panic(err)
	}
	return workflow
}
