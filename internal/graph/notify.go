package graph

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/stride/stride/internal/jsonx"
)

// notifyAction signs decision links, so only the engine may write its input.
const notifyAction = "notify"

func compileNotify(n *Node, o fields) {
	n.Notify = notifySpec(o)
	n.Call = &CallSpec{
		Action: notifyAction, Queue: o.get("queue").queue(), Timeout: 3 * time.Second,
		Retry: Retry{Attempts: 3, Backoff: 250 * time.Millisecond, MaxBackoff: defaultMaxBackoff},
	}
	n.Next = o.get("next").route(nothing)
}

func (f field) onEnd() *NotifySpec {
	o, ok := f.object("channel", "to", "with")
	if !ok {
		return nil
	}
	return notifySpec(o)
}

func notifySpec(o fields) *NotifySpec {
	return &NotifySpec{
		Channel: o.need("channel").name(""),
		To:      o.get("to").checkedTemplate(checkRecipients),
		With:    o.get("with").template(nothing),
	}
}

func checkRecipients(raw json.RawMessage) error {
	recipients := []json.RawMessage{raw}
	if jsonx.Kind(raw) == "list" {
		recipients, _ = jsonx.Items(raw) // a constant is valid JSON
	}
	if slices.ContainsFunc(recipients, func(item json.RawMessage) bool { return item[0] != '"' }) {
		return fmt.Errorf("want text or a list of texts, got %s", raw)
	}
	return nil
}
