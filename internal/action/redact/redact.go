// Package redact takes a process's credentials out of what other servers say.
package redact

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"github.com/stride/stride/internal/jsonx"
)

// Mark stands in for a secret.
const Mark = "[redacted]"

const (
	// maxNesting allows for a URL in JSON that is quoted in JSON.
	maxNesting = 3
	// minBase64Bytes keeps base64 from matching by chance.
	minBase64Bytes = 8
)

// Redactor finds secrets as they are, in Latin-1, in base64, and escaped for a URL, JSON or
// HTML. It is safe for concurrent use.
type Redactor struct{ forms []string }

// New leaves out the secrets that are so short that other text would match them.
func New(secrets ...string) *Redactor {
	var forms []string
	for _, secret := range secrets {
		if tooShort.MatchString(secret) {
			continue
		}
		// Unescaping a reply also undoes what looks like an escape in the secret itself.
		unescaped, _ := unescape(secret)
		forms = append(forms, secret, unescaped, strings.ReplaceAll(secret, " ", "+"))
		forms = append(forms, inBase64(base64.StdEncoding, secret)...)
		forms = append(forms, inBase64(base64.URLEncoding, secret)...)
		if latin, err := charmap.ISO8859_1.NewEncoder().String(secret); err == nil && latin != secret {
			forms = append(forms, latin, string([]rune(latin))) // as bytes, and as they read in UTF-8
		}
	}
	slices.Sort(forms)
	return &Redactor{slices.Compact(forms)}
}

var tooShort = regexp.MustCompile(`^(.{0,5}|[A-Za-z]{6,7}|\d{6,7})$`)

// inBase64 returns the secret's own encoding, and the characters that it alone
// decides when it is part of a longer text, such as a Basic login.
func inBase64(encoding *base64.Encoding, secret string) []string {
	whole := encoding.EncodeToString([]byte(secret))
	forms := []string{whole, strings.TrimRight(whole, "=")}
	for before := range 3 {
		encoded := encoding.EncodeToString(append(make([]byte, before), secret...))
		forms = append(forms, encoded[(before*8+5)/6:(before+len(secret))*8/6])
	}
	return slices.DeleteFunc(forms, func(form string) bool { return len(form) < minBase64Bytes })
}

// Text replaces each secret with Mark.
func (r *Redactor) Text(text string) string {
	found := r.find(text, maxNesting)
	if len(found) == 0 {
		return text
	}
	slices.SortFunc(found, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for _, s := range found {
		if s.start >= done {
			out.WriteString(text[done:s.start] + Mark)
		}
		done = max(done, s.end)
	}
	return out.String() + text[done:]
}

var jsonScalar = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*`)

// JSON does the same to the strings, names and numbers of clean JSON.
func (r *Redactor) JSON(value json.RawMessage) json.RawMessage {
	if len(r.find(string(value), maxNesting+1)) == 0 {
		return value
	}
	value = jsonScalar.ReplaceAllFunc(value, func(scalar []byte) []byte {
		text := jsonx.Text(scalar)
		if redacted := r.Text(text); redacted != text {
			return jsonx.String(redacted)
		}
		return scalar
	})
	if _, err := jsonx.Clean(value); err != nil { // two names have become one
		return jsonx.String(string(value))
	}
	return value
}

type span struct{ start, end int }

// find looks through as many layers of escapes as nesting says.
func (r *Redactor) find(text string, nesting int) (found []span) {
	for _, form := range r.forms {
		for end := 0; ; {
			i := strings.Index(text[end:], form)
			if i < 0 {
				break
			}
			end += i + len(form)
			found = append(found, span{end - len(form), end})
		}
	}
	if nesting == 0 || len(r.forms) == 0 {
		return found
	}
	if plain, origin := unescape(text); plain != text {
		for _, s := range r.find(plain, nesting-1) {
			found = append(found, span{int(origin[s.start]), int(origin[s.end])})
		}
	}
	return found
}
