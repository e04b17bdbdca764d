package graph

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/stride/stride/internal/jsonx"
)

// This file compiles the nodes that wait: for a time, a signal or a child.

func compileTimer(n *Node, o fields) {
	if o.get("after").given() {
		o.refuse("a timer has after or until, not both", "until")
	} else if !o.get("until").given() {
		o.missing(`"after" or "until"`)
	}
	if !o.get("after").given() && o.get("until").given() {
		o.refuse("applies only to a timer with after", "calendar")
	} else {
		n.Calendar = o.get("calendar").namedCalendar()
	}
	n.Timer = &TimerSpec{
		After: o.get("after").checkedTemplate(parsesAs(ParseDuration)),
		Until: o.get("until").checkedTemplate(parsesAs(ParseTime)),
	}
	compileExit(n, o, nothing)
}

func parsesAs[T time.Duration | time.Time](parse func(string) (T, error)) func(json.RawMessage) error {
	return func(raw json.RawMessage) error {
		_, err := parse(jsonx.Text(raw))
		return err
	}
}

func compileSignal(n *Node, o fields) {
	n.Signal = cmp.Or(o.get("signal").name(""), n.Name)
	n.Calendar = o.get("calendar").namedCalendar()
	compileExit(n, o, hasResult)
	n.Deadline = o.get("deadline").deadline()
}

func (f field) deadline() *Deadline {
	o, ok := f.object("after", "to")
	if !ok {
		if f.given() {
			f.skip()
		}
		return nil
	}
	return &Deadline{
		After: o.need("after").checkedTemplate(parsesAs(ParseDuration)),
		To:    o.need("to").route(nothing),
	}
}

func compileWorkflow(n *Node, o fields) {
	n.Workflow = o.need("workflow").name("")
	with := o.get("with")
	if n.With = with.template(nothing); n.With != nil {
		with.checkChildInput()
	}
	compileExit(n, o, hasResult)
	n.OnError = o.get("on_error").route(hasError)
}

// checkChildInput refuses a `with` that no workflow could take as its input.
func (f field) checkChildInput() {
	if text := f.value.text; !strings.HasPrefix(text, "${") || !strings.HasSuffix(text, "}") {
		f.is(kindObject, `an object, or an expression such as "${order}"`)
	}
	for _, m := range f.value.members {
		if slices.Contains(reserved, m.key) {
			f.problemAt(m.at, "%q is reserved in expressions, so the child's input cannot use it", m.key)
		}
	}
}
