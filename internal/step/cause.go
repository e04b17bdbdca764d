package step

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/stride/stride/flow"
)

// Incidents names the list of all open incidents. It is ordered by ID alone, and
// an ID is an [IncidentEntry], so the incidents of a group lie together.
const Incidents = "incidents"

// values matches what differs between the messages of one cause: quoted text,
// what is in brackets, and words that hold a digit, an @ or a /.
var values = regexp.MustCompile(`"(\\.|[^"\\])*"|\B'[^']*'|` + "`[^`]*`" + `|\[.*\]|\{.*\}|\S*[\d@/]\S*`)

// causeOf is part of the storage format: an entry is removed by the same text.
func causeOf(f *flow.Failure) string {
	firstLine, _, _ := strings.Cut(f.Message, "\n")
	digest := sha256.Sum256([]byte(strconv.Itoa(f.Status) + values.ReplaceAllString(firstLine, "*")))
	return fmt.Sprintf("%s:%x", f.Kind, digest[:4])
}

// IncidentEntry is what the list of incidents knows of one.
type IncidentEntry struct {
	Workflow    string
	Version     int
	Node, Cause string
	Since       int64
	Path, Seq   int
	Run         string
}

func (h *Head) entryOf(p *path) IncidentEntry {
	return IncidentEntry{h.Workflow, h.Version, p.Node, causeOf(&p.Incident.Failure), p.Since, p.ID, p.Incident.Seq, h.ID}
}

// String has a space in no field but the last.
func (e *IncidentEntry) String() string {
	return fmt.Sprintf("%s %d %s %s %013d %d %d %s", e.Workflow, e.Version, e.Node, e.Cause, e.Since, e.Path, e.Seq, e.Run)
}

// ParseIncidentEntry reads the ID of an entry in Incidents.
func ParseIncidentEntry(id string) (IncidentEntry, error) {
	fields := strings.SplitN(id, " ", 8)
	if len(fields) < 8 {
		return IncidentEntry{}, fmt.Errorf("the list of incidents holds %q", id)
	}
	number := func(i int) int64 {
		n, _ := strconv.ParseInt(fields[i], 10, 64) // String wrote it
		return n
	}
	return IncidentEntry{fields[0], int(number(1)), fields[2], fields[3], number(4), int(number(5)), int(number(6)), fields[7]}, nil
}

// Kind is the entry's cause without its digest.
func (e *IncidentEntry) Kind() string {
	kind, _, _ := strings.Cut(e.Cause, ":")
	return kind
}

// Matches reports whether a filter selects the incident.
func (e *IncidentEntry) Matches(f *flow.Filter) bool {
	return selects(f.Workflow, e.Workflow) && selects(f.Version, e.Version) && selects(f.Node, e.Node) &&
		(selects(f.Cause, e.Cause) || f.Cause == e.Kind())
}

func selects[T comparable](wanted, value T) bool {
	var all T
	return wanted == all || wanted == value
}

// IncidentMessage is empty if the incident has been closed. The record of its path is at hand.
func (s *State) IncidentMessage(e *IncidentEntry) (message string, err error) {
	defer s.guard(&err)
	if p := s.path(e.Path); p != nil && p.Phase == blocked && p.Incident.Seq == e.Seq {
		message = p.Incident.Failure.Message
	}
	return message, nil
}

// relistIncidents adds to c what a step changed in the list of incidents.
func (s *State) relistIncidents(c *Changes) {
	if !s.stored.was.blocked && s.Blocked == 0 {
		return
	}
	was := s.Head
	was.Version = s.stored.was.version // nothing else of an entry changes in the head
	for k := range s.stored.changed(pathKey) {
		var before *path
		if s.stored.record(k.field()) != nil { // a new path is not worth a fetch
			before = decodeRow[path](s.stored, k)
		}
		c.relist(before.listings(&was), s.path(k.id).listings(&s.Head))
	}
}

func (p *path) listings(h *Head) []Listing {
	if p == nil || p.Phase != blocked {
		return nil
	}
	entry := h.entryOf(p)
	return []Listing{{List: Incidents, ID: entry.String()}}
}
