package wire

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/step"
)

const (
	maxNameBytes = 200
	// maxTickNameBytes leaves room in a run's ID for the time.
	maxTickNameBytes = 150
)

func isPlainText(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, unicode.IsControl)
}

// RunID checks the ID that a caller gave to a new run, or makes one up.
func RunID(id string) (string, error) {
	switch {
	case id == "":
		return strings.ToLower(rand.Text()[:18]), nil // 90 bits; a run's ID is stored about ten times
	case len(id) > maxNameBytes:
		return "", fmt.Errorf("%w id: it is longer than %d bytes", flow.ErrInvalid, maxNameBytes)
	case !isPlainText(id) || strings.Contains(id, step.IDSeparator):
		return "", fmt.Errorf("%w id %q: it must be text with no control character and no %q", flow.ErrInvalid, id, step.IDSeparator)
	case strings.Trim(id, "./ ") == "": // a URL could not name it
		return "", fmt.Errorf("%w id %q: it needs more than dots, slashes and spaces", flow.ErrInvalid, id)
	}
	return id, nil
}

// TickID names the run of a schedule's tick. Each choice after the first, which is 1,
// is for a tick whose earlier ones were taken before such IDs were reserved.
func TickID(workflow string, at time.Time, choice int) string {
	if len(workflow) > maxTickNameBytes {
		workflow = step.Nonce(workflow)
	}
	id := workflow + "@" + at.UTC().Format(time.RFC3339)
	if choice > 1 {
		id += "." + strconv.Itoa(choice)
	}
	return id
}

var tickID = regexp.MustCompile(`^[\pL\pM\p{Nd}_.-]+@\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ(\.\d+)?$`)

// CheckUnreserved refuses the ID of a new run if a schedule could need it, even one
// that is yet to be published. Stride's other IDs are random or hold [step.IDSeparator].
func CheckUnreserved(id string) error {
	if strings.Contains(id, "@") && tickID.MatchString(id) {
		return fmt.Errorf(`%w id %q: a name, "@" and a time in UTC is reserved for the runs of schedules; join them with another character, such as "/"`, flow.ErrInvalid, id)
	}
	return nil
}

// CheckActor refuses a name that a history or a list could not hold as it is, or
// that no assignee would match.
func CheckActor(name string) error {
	switch {
	case len(name) > maxNameBytes || !isPlainText(name):
		return fmt.Errorf("%w actor %.40q: it must be at most %d bytes of text with no control character", flow.ErrInvalid, name, maxNameBytes)
	case strings.HasPrefix(name, "user:") || strings.HasPrefix(name, "group:"): // as a starter, "user:bob" would not bar bob
		return fmt.Errorf(`%w actor %.40q: give the name without "user:" or "group:"`, flow.ErrInvalid, name)
	default:
		return nil
	}
}

// Actor returns an actor under the name by which assignees know them.
func Actor(a flow.Actor) flow.Actor {
	a.Name = graph.PersonName(a.Name)
	return a
}

// assignee reads "user:x", "group:y", or a person's bare name.
func assignee(field, text string) (string, error) {
	if kind, _, _ := strings.Cut(strings.ToLower(text), ":"); kind != "user" && kind != "group" || !strings.Contains(text, ":") {
		text = step.User(text)
	}
	assignees, err := graph.ParseAssignees(jsonx.String(text))
	if err != nil {
		return "", fmt.Errorf("%w %s: %w", flow.ErrInvalid, field, err)
	}
	_, name, _ := strings.Cut(assignees[0], ":")
	return assignees[0], CheckActor(name)
}

// Person reads a person's name, with or without "user:".
func Person(field, text string) (string, error) {
	who, err := assignee(field, text)
	name, isPerson := strings.CutPrefix(who, step.User(""))
	if err == nil && !isPerson {
		err = fmt.Errorf("%w %s: it must be a person", flow.ErrInvalid, field)
	}
	return name, err
}
