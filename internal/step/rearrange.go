package step

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
)

// maxSeats leaves room to add as many signers as a node may name.
const maxSeats = 2 * graph.MaxSeats

// rearrange changes who acts, in a.seats, or refuses.
func (a *act) rearrange() error {
	switch a.Verdict {
	case flow.Remove:
		return a.remove()
	case flow.Handover:
		return a.handOver()
	}
	change := map[flow.Verdict]func(*flow.Seat) error{
		flow.Claim: a.claim, flow.Release: a.release, flow.Transfer: a.transfer, flow.Delegate: a.delegate, flow.Add: a.add,
	}[a.Verdict]
	if change == nil {
		return fmt.Errorf("%w decision %.40q", flow.ErrInvalid, a.Verdict)
	}
	seat, err := a.findSeat()
	if err != nil && a.Admin && !a.approval.barsSelf(a.Starter, User(a.Name)) && a.Verdict != flow.Claim && a.Verdict != flow.Delegate {
		seat, err = a.anySeat()
	}
	if err != nil {
		return err
	}
	return change(seat)
}

// anySeat is the seat that an admin names, or else the only open one. To add a
// signer beside, any will do.
func (a *act) anySeat() (*flow.Seat, error) {
	var found []*flow.Seat
	for i := range a.seats {
		if seat := &a.seats[i]; a.Seat == seat.ID && pending(seat) || a.Seat == 0 && seat.Status == flow.SeatOpen {
			found = append(found, seat)
		}
	}
	if len(found) == 0 || len(found) > 1 && (a.Verdict != flow.Add || cmp.Or(a.Position, flow.Beside) != flow.Beside) {
		return nil, fmt.Errorf("%w seat: give the id of one that is open or waiting", flow.ErrInvalid)
	}
	a.change.Seat = found[0].ID
	return found[0], nil
}

// welcome checks that a.To may be given a seat. It returns their name, or ""
// for a group.
func (a *act) welcome(groups bool) (string, error) {
	person, isPerson := strings.CutPrefix(a.To, User(""))
	a.change.To = a.To
	switch {
	case a.To == "":
		return "", fmt.Errorf("%w decision: to %s, say `to` whom", flow.ErrInvalid, a.Verdict)
	case !isPerson && groups:
		return "", nil
	case !isPerson:
		return "", fmt.Errorf("%w to: it must be a person", flow.ErrInvalid)
	case a.approval.barsSelf(a.Starter, a.To):
		return "", fmt.Errorf("%w: %q started this run, and cannot decide on it", flow.ErrForbidden, person)
	case a.approval.voted(person, false) != nil || a.seats.naming(person) >= 0:
		return "", a.conflict("already has a seat or a vote of %q", person)
	}
	return person, nil
}

func (a *act) claim(seat *flow.Seat) error {
	switch {
	case !a.matches(occupant(seat)):
		return a.forbidden("can claim only a seat of their own group")
	case occupant(seat) != User(a.Name):
		seat.Holder = a.Name
	}
	return nil
}

func (a *act) release(seat *flow.Seat) error {
	mine := seat.Holder == cmp.Or(a.change.For, a.Name) && len(seat.Delegators) == 0
	if seat.Holder == "" || !mine && !a.Admin {
		return a.conflict("has no claim of %q to release", a.Name)
	}
	seat.Holder, seat.Delegators = "", nil
	return nil
}

func (a *act) transfer(seat *flow.Seat) error {
	opinion := a.delegated(seat)
	person, err := a.welcome(!opinion)
	if opinion {
		seat.Holder = person
	} else {
		seat.Assignee, seat.Holder, seat.Delegators = a.To, "", nil
	}
	return err
}

func (a *act) delegate(seat *flow.Seat) error {
	delegator := cmp.Or(a.change.For, a.Name)
	if len(seat.Delegators) >= graph.MaxSeats {
		return a.conflict("has been delegated %d times", graph.MaxSeats)
	}
	if a.To == User(delegator) {
		return a.conflict("is with %q already", delegator)
	}
	holder, err := a.welcome(false)
	if !a.delegated(seat) && occupant(seat) != User(delegator) && !a.matches(occupant(seat)) {
		// Someone from the ladder takes the seat over. Its assignee is now free to
		// fill another, so a release must not give it back to them.
		seat.Assignee, seat.Delegators = User(delegator), nil
	}
	seat.Holder = holder
	seat.Delegators = append(slices.Clone(seat.Delegators), delegator)
	return err
}

func (a *act) add(seat *flow.Seat) error {
	if _, err := a.welcome(true); err != nil {
		return err
	}
	if a.delegated(seat) {
		return a.forbidden("was asked only for an opinion")
	}
	if len(a.seats) >= maxSeats {
		return a.conflict("has reached the limit of %d seats", maxSeats)
	}
	added := flow.Seat{ID: len(a.seats) + 1, Assignee: a.To, Status: flow.SeatWaiting, AddedBy: a.Name, PartOf: voteOf(seat), Turn: seat.Turn}
	at := a.seats.withID(seat.ID)
	switch a.Position {
	case flow.Before:
	case flow.After:
		at++
	case flow.Beside, "":
		at, added.PartOf = len(a.seats), 0
	default:
		return fmt.Errorf("%w position %.40q: it must be before, beside or after", flow.ErrInvalid, a.Position)
	}
	a.seats = slices.Insert(a.seats, at, added)
	return nil
}

// remove is for an admin, or for whoever added the seat.
func (a *act) remove() error {
	matches := func(s flow.Seat) bool {
		return s.ID == a.Seat || a.Seat == 0 && (s.Assignee == a.To || occupant(&s) == a.To)
	}
	i := slices.IndexFunc(a.seats, func(s flow.Seat) bool { return matches(s) && pending(&s) })
	switch {
	case i < 0 && slices.ContainsFunc(a.seats, matches):
		return a.conflict("no longer waits for that seat")
	case i < 0:
		return fmt.Errorf("%w seat: give its id, or its assignee as `to`", flow.ErrInvalid)
	case !a.Admin && a.seats[i].AddedBy != a.Name:
		return a.forbidden("can remove only a signer whom they added")
	case a.approval.barsSelf(a.Starter, User(a.Name)):
		return a.forbidden("started this run, and cannot take its signers away")
	}
	a.change.Seat = a.seats[i].ID
	for j := range a.seats {
		if seat := &a.seats[j]; j == i || seat.PartOf == a.change.Seat && pending(seat) {
			seat.Status = flow.SeatRemoved
		}
	}
	return nil
}

func (a *act) handOver() error {
	if !a.Admin && a.Name != a.For {
		return a.forbidden("can hand over only their own work")
	}
	if a.Name == a.For && a.approval.barsSelf(a.Starter, User(a.Name)) {
		return a.forbidden("started this run, and cannot choose its signers")
	}
	i := a.seats.naming(a.For)
	if i < 0 && !slices.Contains(a.approval.Escalated, User(a.For)) {
		return a.conflict("does not wait for %q", a.For)
	}
	heir, err := a.welcome(false)
	if a.change.For = a.For; err != nil || i < 0 {
		return err
	}
	seat := &a.seats[i]
	a.change.Seat = seat.ID
	if seat.Assignee == User(a.For) {
		seat.Assignee = a.To
	}
	if seat.Holder == a.For {
		seat.Holder = heir
	}
	if j := slices.Index(seat.Delegators, a.For); j >= 0 {
		seat.Delegators = slices.Replace(slices.Clone(seat.Delegators), j, j+1, heir)
	}
	return nil
}
