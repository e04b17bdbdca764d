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

// NotifyCall is how every notification is sent. Its attempts span about an hour.
// The timeout is a last resort: the action times each webhook and mail by itself.
func NotifyCall(queue string) CallSpec {
	return CallSpec{
		Action: notifyAction, Queue: queue, Timeout: 2 * time.Minute,
		Retry: Retry{Attempts: 20, Backoff: time.Second, MaxBackoff: 5 * time.Minute},
	}
}

func compileNotify(n *Node, o fields) {
	n.Notify = notifySpec(o)
	n.Call = new(NotifyCall(o.get("queue").queue()))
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
