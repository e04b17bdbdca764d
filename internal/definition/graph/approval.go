package graph

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/stride/stride/internal/definition/expr"
	"github.com/stride/stride/internal/jsonx"
)

const maxRungs = 20

var approvalKeys = []string{
	"assignees", "rule", "title", "with", "form", "allow_self", "set", "next", "on_reject", "on_return",
	"deadline", "channel", "cc", "remind", "escalate", "calendar",
}

func compileApproval(n *Node, o fields) {
	n.With = o.get("with").template(nothing)
	n.Calendar = o.get("calendar").namedCalendar()
	compileExit(n, o, hasResult)
	spec := &ApprovalSpec{
		Assignees:   o.need("assignees").checkedTemplate(checkAssignees),
		Title:       o.get("title").textTemplate(),
		AllowSelf:   o.get("allow_self").boolean(),
		OnReject:    o.get("on_reject").route(hasResult),
		OnReturn:    o.get("on_return").route(hasResult),
		Form:        o.get("form").schema(),
		Channel:     o.get("channel").name(""),
		CC:          o.get("cc").checkedTemplate(checkCopied),
		RemindEvery: o.get("remind").reminder(),
		Escalate:    o.get("escalate").ladder(n.Calendar),
	}
	spec.Rule, spec.Quorum = o.get("rule").rule(spec.Assignees)
	if spec.Form != nil {
		spec.FormJSON = o.get("form").value.json()
	}
	if !o.get("channel").given() {
		o.refuse("needs a channel to send the reminders to", "remind")
	}
	n.Approval, n.Deadline = spec, o.get("deadline").deadline()
}

func checkAssignees(raw json.RawMessage) error {
	assignees, err := ParseAssignees(raw)
	if err == nil && len(assignees) == 0 {
		return errors.New("names nobody, so nobody could decide")
	}
	return err
}

func checkCopied(raw json.RawMessage) error {
	_, err := ParseAssignees(raw)
	return err
}

func (f field) rule(assignees *expr.Template) (rule string, quorum int) {
	switch {
	case !f.given():
		return "any", 0
	case f.value.kind == kindObject:
		o, _ := f.object("quorum")
		return "quorum", o.need("quorum").quorum(assignees)
	case f.value.kind == kindNumber, strings.EqualFold(f.value.text, "quorum"):
		f.problem("write a quorum with its number, such as {quorum: 2}")
		return "any", 0
	}
	return cmp.Or(f.choice("any", "all", "sequential"), "any"), 0
}

// quorum reads a number of votes, which the seats must be able to give.
func (f field) quorum(assignees *expr.Template) int {
	quorum := f.count(0)
	if quorum > MaxSeats {
		f.problem("needs %d votes, but an approval has at most %d seats", quorum, MaxSeats)
	} else if constant, ok := constantOf(assignees); ok {
		seats, _ := ParseAssignees(constant)
		slices.Sort(seats)
		seats = slices.CompactFunc(seats, func(a, b string) bool { return a == b && strings.HasPrefix(a, "user:") })
		if len(seats) > 0 && len(seats) < quorum {
			f.problem("needs %d votes, but assignees has only %d (each entry is one seat: list a group twice for two of its members)", quorum, len(seats))
		}
	}
	return quorum
}

func (f field) reminder() *expr.Template {
	o, ok := f.object("every")
	if !ok {
		return nil
	}
	return o.need("every").checkedTemplate(func(raw json.RawMessage) error {
		every, err := ParseDuration(jsonx.Text(raw))
		if err == nil && every == 0 {
			return errors.New("must be longer than zero")
		}
		return err
	})
}

// ladder reads the rungs of an escalation, whose days are those of the calendar.
func (f field) ladder(calendar *Calendar) []Escalation {
	items, _ := f.list("a list of {after, assignees}")
	if len(items) > maxRungs {
		f.problem("has at most %d rungs, not %d", maxRungs, len(items))
		return nil
	}
	latest := time.Duration(-1)
	rises := func(raw json.RawMessage) error {
		after, err := calendar.parse(jsonx.Text(raw))
		if err != nil {
			return err
		}
		if after <= latest {
			return errors.New("must be longer than that of the rungs before it, as each counts from the request")
		}
		latest = after
		return nil
	}
	var ladder []Escalation
	for _, item := range items {
		if o, ok := item.object("after", "assignees"); ok {
			ladder = append(ladder, Escalation{
				After:     o.need("after").checkedTemplate(rises),
				Assignees: o.need("assignees").checkedTemplate(checkAssignees),
			})
		}
	}
	return ladder
}
