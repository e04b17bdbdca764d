// Package page draws the page behind a decision link, and reads its form. The
// page has no script, and loads nothing.
package page

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"html/template"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
)

var (
	//go:embed page.html
	source string
	//go:embed page.css
	style string

	styleDigest = sha256.Sum256([]byte(style))
	policy      = "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(styleDigest[:]) +
		"'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

	layout = template.Must(template.New("page").Funcs(template.FuncMap{
		"style":   func() template.CSS { return template.CSS(style) },
		"plain":   plain,
		"when":    func(at time.Time) string { return at.UTC().Format("2 Jan 2006, 15:04 MST") },
		"outline": func(data json.RawMessage) value { return outline(data, outlineDepth) },
		"past":    func(v flow.Verdict) string { return strings.TrimSuffix(string(v), "e") + "ed" },
	}).Parse(source))
)

// Decision is what the page shows. Any part may be missing.
type Decision struct {
	Heading, Text string       // why the visitor cannot go on as they wanted
	Recorded      flow.Verdict // what they have just decided
	Person        string
	Approval      *flow.ApprovalTask
	Form          *Form
}

// Write answers with the page. Its address is a credential, so it is neither
// stored nor passed on.
func (d *Decision) Write(w http.ResponseWriter, status int) {
	header := w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Security-Policy", policy)
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-store")
	header.Set("X-Robots-Tag", "noindex")
	w.WriteHeader(status)
	_ = layout.Execute(w, d) // a visitor who has gone is no fault
}

// plain marks the characters that could reorder an amount on screen.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// outlineDepth is as deep as a phone can indent. What lies deeper is shown as JSON.
const outlineDepth = 3

// value is JSON for people: either Text or Rows.
type value struct {
	Text string
	Rows []row
}

type row struct {
	Name string
	value
}

func outline(data json.RawMessage, depth int) (v value) {
	switch kind := jsonx.Kind(data); {
	case depth == 0:
	case kind == "object":
		for name, member := range jsonx.EachMember(data) {
			v.Rows = append(v.Rows, row{name, outline(member, depth-1)})
		}
	case kind == "list":
		items, _ := jsonx.Items(data) // stored JSON is valid
		for i, item := range items {
			v.Rows = append(v.Rows, row{strconv.Itoa(i + 1), outline(item, depth-1)})
		}
	}
	if v.Rows == nil {
		v.Text = jsonx.Text(data)
	}
	return v
}
