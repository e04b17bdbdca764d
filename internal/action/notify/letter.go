package notify

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	htmltemplate "html/template"
	"strings"
	texttemplate "text/template"
	"unicode"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
)

// A mail is a summary: the page behind its link has all of the data.
const (
	maxTitleRunes = 200
	maxValueRunes = 2000
	maxDataRows   = 100
)

var (
	//go:embed letter.txt
	textSource string
	//go:embed letter.html
	htmlSource string

	textBody = texttemplate.Must(texttemplate.New("text").Parse(textSource))
	htmlBody = htmltemplate.Must(htmltemplate.New("html").Parse(htmlSource))
)

// letter is what a mail says. Only Link and Closing differ between recipients.
type letter struct {
	label         string // goes before the title in the subject
	Title, Lead   string
	Facts, Data   []row
	Link, Closing string
	Origin        string
}

// row has its value in lines, which the text body indents so that none can pass
// for Stride's own words.
type row struct {
	Name  string
	Lines []string
}

var wordings = map[flow.NotificationType]struct{ label, lead string }{
	flow.NotifyRequested: {"Approval needed", "This request is waiting for a decision."},
	flow.NotifyReminder:  {"Reminder", "This request is still waiting for a decision."},
	flow.NotifyEscalated: {"Escalated", "This request has been waiting for a while, and has been passed on to you."},
	flow.NotifyCopied:    {"For your information", "You are copied in on this request. There is nothing for you to do."},
	flow.NotifyExpired:   {"Deadline passed", "Your request reached its deadline before it was decided."},
	flow.NotifyReturned:  {"Returned", "Your request has been returned."},
	flow.NotifyEnded:     {"Run ended", "This run has ended."},
}

func newLetter(note *flow.Notification) letter {
	wording := wordings[note.Type]
	l := letter{
		label: wording.label, Lead: wording.lead, Title: cmp.Or(note.Title, note.Workflow),
		Origin: oneLine(fmt.Sprintf("Sent by Stride for workflow %s, run %s.", note.Workflow, note.Run)),
	}
	data := note.Data
	if note.Type == flow.NotifyMessage {
		data = l.takeMessage(data)
	} else {
		l.Facts = facts(note)
	}
	l.Title, l.Data = shorten(oneLine(l.Title), maxTitleRunes), dataRows(data)
	return l
}

// takeMessage uses a notify node's subject and text, and returns the rest of its data.
func (l *letter) takeMessage(data json.RawMessage) json.RawMessage {
	members, err := jsonx.Members(data)
	if err != nil {
		return data
	}
	take := func(name string) string {
		value := members[name]
		if delete(members, name); jsonx.Kind(value) == "null" {
			return ""
		}
		return jsonx.Text(value)
	}
	l.Title, l.Lead = cmp.Or(take("subject"), l.Title), take("text")
	return jsonx.Object(members)
}

func (l *letter) subject() string {
	subject := l.Title
	if l.label != "" {
		subject = l.label + ": " + subject
	}
	// A word joiner keeps a reader from decoding users' text as an encoded word.
	return strings.ReplaceAll(subject, "=?", "=\u2060?")
}

func facts(note *flow.Notification) (rows []row) {
	deadline := ""
	if note.Deadline != nil {
		deadline = note.Deadline.UTC().Format("Mon 2 Jan 2006, 15:04 MST")
	}
	for _, fact := range [][2]string{
		{"Requested by", note.Starter}, {"Deadline", deadline}, {"Status", string(note.Status)},
		{"By", note.Actor}, {"Comment", note.Comment},
	} {
		if fact[1] != "" {
			rows = append(rows, newRow(fact[0], fact[1]))
		}
	}
	return rows
}

func dataRows(data json.RawMessage) (rows []row) {
	if jsonx.Kind(data) == "null" {
		return nil
	}
	if jsonx.Kind(data) != "object" {
		return []row{newRow("Data", jsonx.Text(data))}
	}
	for name, value := range jsonx.EachMember(data) {
		if len(rows) == maxDataRows {
			return append(rows, newRow("…", "The rest is too long for a mail."))
		}
		rows = append(rows, newRow(name, jsonx.Text(value)))
	}
	return rows
}

func newRow(name, value string) row {
	r := row{Name: shorten(oneLine(name), maxTitleRunes)}
	for line := range strings.Lines(shorten(value, maxValueRunes)) {
		r.Lines = append(r.Lines, oneLine(line))
	}
	return r
}

// oneLine also drops the characters that could reorder an amount on screen.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
	}), " ")
}

func shorten(text string, runes int) string {
	if short := fmt.Sprintf("%.*s", runes, text); len(short) < len(text) {
		return short + "…"
	}
	return text
}
