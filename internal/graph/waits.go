package graph

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/stride/stride/internal/jsonx"
)

// This file compiles the nodes that wait: for a person, a time, a signal or a child.

func compileApproval(n *Node, o fields) {
	o.get("rule").choice("any")
	n.With = o.get("with").template(nothing)
	compileExit(n, o, hasResult)
	n.Approval = &ApprovalSpec{
		Assignees: o.need("assignees").checkedTemplate(checkAssignees),
		Title:     o.get("title").textTemplate(),
		AllowSelf: o.get("allow_self").boolean(),
		OnReject:  o.get("on_reject").route(hasResult),
	}
	n.Deadline = o.get("deadline").deadline()
}

func checkAssignees(raw json.RawMessage) error {
	assignees, err := ParseAssignees(raw)
	if err == nil && len(assignees) == 0 {
		return errors.New("names nobody, so nobody could decide")
	}
	return err
}

func compileTimer(n *Node, o fields) {
	if o.get("after").given() {
		o.refuse("a timer has after or until, not both", "until")
	} else if !o.get("until").given() {
		o.missing(`"after" or "until"`)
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
