package step

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
)

// HeadField names the record that holds the Head.
const HeadField = "head"

// Fetch returns the named records, with nil for those that do not exist. It
// must fail if the run has changed since its head was read.
type Fetch func(fields []string) ([][]byte, error)

// stored is where a durable run's records come from.
type stored struct {
	was     standing
	pack    []Record // nil if the run is spread
	records map[string][]byte
	dirty   []key // of the changed records; until Changes, some may stand twice
	fetch   Fetch
	err     error
}

// standing is what Changes must know of the head as it was loaded.
type standing struct {
	status                        flow.Status // empty if the run had not started
	version                       int
	paused, blocked, needsSomeone bool
}

func (h *Head) standing() standing {
	if h.Seq == 0 {
		return standing{}
	}
	return standing{h.Status(), h.Version, h.Paused, h.Blocked > 0, h.NeedsSomeone()}
}

// Open returns the state that a head's record and other records hold; with no head, a
// run that has not started. fetch supplies the rest, and is nil if there is no rest. The
// state is good for one Step, whose Changes are then to be saved; see Saved.
func Open(headRecord string, records map[string][]byte, fetch Fetch) (*State, error) {
	s := &State{stored: &stored{dirty: make([]key, 0, 5)}}
	head, pack := unpack(headRecord)
	if len(head) > 0 {
		if err := jsonx.Unmarshal(head, &s.Head); err != nil {
			return nil, fmt.Errorf("record %s: %w", HeadField, err)
		}
	} else if fetch == nil {
		pack = []Record{}
	}
	if s.stored.was, s.stored.pack = s.standing(), pack; pack == nil {
		s.stored.records, s.stored.fetch = records, fetch
	}
	return s, nil
}

// PathField names the record of a path, which a step on its task will read.
func PathField(id int) string { return pathKey(id).field() }

// ApprovalField names the record of an approval.
func ApprovalField(seq int) string { return approvalKey(seq).field() }

// storedApprovals yields, in no order, the approvals whose records are at hand.
func (s *State) storedApprovals() iter.Seq[*approval] {
	return func(yield func(*approval) bool) {
		visit := func(field string) bool {
			seq, err := strconv.Atoi(strings.TrimPrefix(field, "a"))
			return err != nil || field != ApprovalField(seq) || yield(s.approval(seq))
		}
		for _, r := range s.stored.pack {
			if !visit(r.Field) {
				return
			}
		}
		for field := range s.stored.records {
			if !visit(field) {
				return
			}
		}
	}
}

// record is nil if it does not exist, or is not at hand.
func (src *stored) record(field string) []byte {
	if src.pack != nil {
		return find(src.pack, field)
	}
	return src.records[field]
}

// loaded reports whether every record is at hand.
func (s *State) loaded() bool { return s.stored == nil || s.stored.complete() }

func (src *stored) complete() bool { return src.fetch == nil }

func (src *stored) load(fields ...string) {
	if src.complete() {
		return
	}
	var missing []string
	for _, field := range fields {
		if _, known := src.records[field]; !known {
			missing = append(missing, field)
		}
	}
	if len(missing) == 0 {
		return
	}
	values, err := src.fetch(missing)
	if err != nil {
		src.fail(err)
	}
	for i, field := range missing {
		src.records[field] = values[i]
	}
}

// fail unwinds to guard, which spares every read of a record an error check.
// The error is kept as well, because CEL recovers panics.
func (src *stored) fail(err error) {
	src.err = err
	panic(err)
}

// guard is deferred by each exported function that reads records.
func (s *State) guard(err *error) {
	if s.stored != nil && s.stored.err != nil {
		_ = recover()
		*err = s.stored.err
	}
}

// Record is one part of a stored state.
type Record struct {
	Field string
	Data  []byte
}

// Changes is what a commit must write to save a state.
type Changes struct {
	Put    []Record // the first is the head
	Delete []string
	List   []Listing
	Unlist []Listing

	NeededSomeone, WasPaused bool // before the step

	pack []Record
}

// Changes returns what has changed since Open.
func (s *State) Changes() (c Changes, err error) {
	defer s.guard(&err)
	slices.SortFunc(s.stored.dirty, key.compare)
	s.stored.dirty = slices.Compact(s.stored.dirty)
	c.Put = append(make([]Record, 0, 1+len(s.stored.dirty)+len(s.stored.pack)), Record{HeadField, encodeRow(&s.Head)})
	s.paths.collect(s.stored, &c)
	s.vars.collect(s.stored, &c)
	s.names.collect(s.stored, &c)
	s.approvals.collect(s.stored, &c)
	s.signals.collect(s.stored, &c)
	s.signalKeys.collect(s.stored, &c)
	s.notices.collect(s.stored, &c)
	s.flags.collect(s.stored, &c)
	s.dropped.collect(s.stored, &c)
	s.undos.collect(s.stored, &c)
	if s.stored.pack != nil {
		c.repack(s.stored.pack)
	}
	was := &s.stored.was
	c.NeededSomeone, c.WasPaused = was.needsSomeone, was.paused

	if now := s.standing().status; now != was.status {
		c.relist(s.listingsAs(was.status), s.listingsAs(now))
	}
	s.relistIncidents(&c)
	for k := range s.stored.changed(approvalKey) {
		c.relist(decodeRow[approval](s.stored, k).listings(&s.Head), s.approval(k.id).listings(&s.Head))
	}
	return c, nil
}

// Saved says that the changes are stored, which makes the state good for
// another Step.
func (s *State) Saved(c *Changes) {
	if s.stored.pack = c.pack; c.pack == nil {
		if s.stored.records == nil {
			s.stored.records = make(map[string][]byte, len(c.Put))
		}
		for _, r := range c.Put {
			s.stored.records[r.Field] = r.Data
		}
		for _, field := range c.Delete {
			s.stored.records[field] = nil
		}
	}
	s.stored.was = s.standing()
	s.stored.dirty = s.stored.dirty[:0]
}

// changed yields, after Changes, the keys of one kind whose records have changed.
func (src *stored) changed(keyOf func(id int) key) iter.Seq[key] {
	return func(yield func(key) bool) {
		for _, k := range src.dirty {
			if k == keyOf(k.id) && !yield(k) {
				return
			}
		}
	}
}

func (c *Changes) relist(was, now []Listing) {
	c.Unlist, c.List = slices.Grow(c.Unlist, len(was)), slices.Grow(c.List, len(now))
	for _, l := range was {
		if !slices.Contains(now, l) {
			c.Unlist = append(c.Unlist, l)
		}
	}
	for _, l := range now {
		if !slices.Contains(was, l) {
			c.List = append(c.List, l)
		}
	}
}
