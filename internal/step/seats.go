package step

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stride/stride/flow"
)

// seats are in the order in which those of one vote sign. Once in an event they
// never change: an act works on a copy.
type seats []flow.Seat

func initialSeats(r *flow.Request) seats {
	all := make(seats, len(r.Assignees))
	for i, assignee := range r.Assignees {
		all[i] = flow.Seat{ID: i + 1, Assignee: assignee, Status: flow.SeatWaiting}
		if r.Rule == flow.RuleSequential {
			all[i].Turn = i + 1
		}
	}
	all.open()
	return all
}

func (a *approval) seats() seats {
	if a.Changed != nil {
		return a.Changed
	}
	return initialSeats(&a.Request)
}

func pending(s *flow.Seat) bool { return s.Status == flow.SeatWaiting || s.Status == flow.SeatOpen }

// voteOf identifies the vote that a seat is part of.
func voteOf(s *flow.Seat) int { return cmp.Or(s.PartOf, s.ID) }

// occupant is the assignee who is to act on a seat next.
func occupant(s *flow.Seat) string {
	if s.Holder != "" {
		return User(s.Holder)
	}
	return s.Assignee
}

// names reports whether a pending seat is in a person's hands, or will come
// back to them.
func names(s *flow.Seat, person string) bool {
	return pending(s) && (occupant(s) == User(person) || slices.Contains(s.Delegators, person))
}

func (all seats) naming(person string) int {
	return slices.IndexFunc(all, func(s flow.Seat) bool { return names(&s, person) })
}

func (all seats) withID(id int) int {
	return slices.IndexFunc(all, func(s flow.Seat) bool { return s.ID == id })
}

// open opens the seats whose turn it is, and closes the rest of a rejected vote.
func (all seats) open() {
	for i := range all {
		seat := &all[i]
		if !pending(seat) {
			continue
		}
		seat.Status = flow.SeatOpen
		for j := range all {
			other, sameVote := &all[j], voteOf(&all[j]) == voteOf(seat)
			if sameVote && other.Status == flow.SeatRejected {
				seat.Status = flow.SeatClosed
				break
			}
			if pending(other) && (sameVote && j < i || other.Turn < seat.Turn) {
				seat.Status = flow.SeatWaiting
			}
		}
	}
}

// voteCount counts votes, each of which may take several seats.
type voteCount struct {
	approved, rejected, pending int
	added                       int      // of those, the ones that were added beside
	stuck                       []string // for each pending vote that nobody may give, why
}

func (a *approval) count(all seats, starter string) (c voteCount) {
	for _, seat := range all {
		if seat.Status == flow.SeatRemoved || seat.PartOf != 0 {
			continue
		}
		vote := seat.ID
		if seat.AddedBy != "" {
			c.added++
		}
		has := func(test func(*flow.Seat) bool) bool {
			return slices.ContainsFunc(all, func(s flow.Seat) bool { return voteOf(&s) == vote && test(&s) })
		}
		switch {
		case has(func(s *flow.Seat) bool { return s.Status == flow.SeatRejected }):
			c.rejected++
		case !has(pending):
			c.approved++
		default:
			c.pending++
			if has(func(s *flow.Seat) bool { return pending(s) && a.barsSelf(starter, occupant(s)) }) {
				c.stuck = append(c.stuck, fmt.Sprintf("%q started the run, and allow_self is not set", starter))
			} else if all.repeatsPerson(seat) {
				c.stuck = append(c.stuck, fmt.Sprintf("%q has two seats, and can fill only one", seat.Assignee))
			}
		}
	}
	return c
}

// repeatsPerson reports whether an earlier seat names the same person.
func (all seats) repeatsPerson(seat flow.Seat) bool {
	return strings.HasPrefix(seat.Assignee, User("")) && slices.ContainsFunc(all, func(other flow.Seat) bool {
		return other.ID < seat.ID && other.Assignee == seat.Assignee && other.Status != flow.SeatRemoved
	})
}

func (a *approval) barsSelf(starter, assignee string) bool {
	return !a.AllowSelf && strings.EqualFold(assignee, User(starter))
}

// tally gives the status that the seats lead to or, if the approval can never
// be settled, what it lacks.
func (a *approval) tally(all seats, starter string) (status flow.ApprovalStatus, lack string) {
	c, need := a.count(all, starter), 1
	if a.Rule == flow.RuleQuorum {
		need = a.Quorum + c.added // or one signer could make up the quorum with friends
	} else if a.Rule != flow.RuleAny {
		need = max(c.approved+c.rejected+c.pending, 1)
	}
	possible := c.approved + c.pending - len(c.stuck)
	switch {
	case c.approved >= need:
		return flow.ApprovalApproved, ""
	case c.rejected > 0 && (a.Rule != flow.RuleQuorum || possible < need):
		return flow.ApprovalRejected, ""
	case possible >= need:
		return flow.ApprovalOpen, ""
	case len(c.stuck) > 0:
		return flow.ApprovalOpen, "too few may decide: " + strings.Join(slices.Compact(c.stuck), "; ")
	case c.approved+c.pending == 0:
		return flow.ApprovalOpen, "nobody is left to decide"
	default:
		return flow.ApprovalOpen, fmt.Sprintf("there are %d seats for a quorum of %d", possible, need)
	}
}

// voted returns the last vote that a person gave or had given for them, or nil.
// Only with opinions does one of those count. Another letter case gives no second vote.
func (a *approval) voted(person string, opinions bool) *flow.Vote {
	for i, vote := range slices.Backward(a.Votes) {
		if (strings.EqualFold(vote.Actor, person) || strings.EqualFold(vote.For, person)) && (opinions || !vote.Opinion) {
			return &a.Votes[i]
		}
	}
	return nil
}

func (a *approval) hasVoted(assignee string) bool {
	person, isPerson := strings.CutPrefix(assignee, User(""))
	return isPerson && a.voted(person, false) != nil
}

// place is a seat, and the person for whom an actor is at it as a proxy, if any.
type place struct {
	index int
	proxy string
}

// Who is someone who acts on an approval.
type Who struct {
	flow.Actor
	// Principals are the people whose proxy the actor is now.
	Principals []Principal
}

// matches reports whether an assignee, "user:x" or "group:y", covers the actor.
func (who Who) matches(assignee string) bool {
	kind, name, _ := strings.Cut(assignee, ":")
	return kind == "user" && name == who.Name || kind == "group" && slices.Contains(who.Groups, name)
}

// Principal is someone who has named a proxy: the actor, or an earlier Principal.
type Principal struct{ Name, Proxy string }

// standsInFor leaves out those whose chain of proxies passes through someone.
func (who Who) standsInFor(barred func(person string) bool) (people []string) {
	for _, p := range who.Principals {
		if !barred(p.Name) && (p.Proxy == who.Name || slices.Contains(people, p.Proxy)) {
			people = append(people, p.Name)
		}
	}
	return people
}

// places lists the open seats that an actor may fill, their own first.
func (a *approval) places(starter string, who Who) (found []place) {
	all := a.seats()
	free := func(person string) bool { return !a.barsSelf(starter, User(person)) && !a.hasVoted(User(person)) }
	if !free(who.Name) {
		return nil
	}
	// A chain of proxies may pass through the starter, who would then pick a signer.
	principals := who.standsInFor(func(person string) bool { return a.barsSelf(starter, User(person)) })
	add := func(proxy string, fits func(*flow.Seat) bool) {
		for i := range all {
			if all[i].Status == flow.SeatOpen && fits(&all[i]) {
				found = append(found, place{i, proxy})
			}
		}
	}
	add("", func(s *flow.Seat) bool { return occupant(s) == User(who.Name) })
	// Whoever has a seat by name must keep themselves for it, or it could never
	// be filled. Whoever gave one away has had theirs, or they could hand a group's
	// seats to friends.
	if all.naming(who.Name) >= 0 || slices.Contains(a.Gave, who.Name) {
		return found
	}
	for _, person := range principals {
		add(person, func(s *flow.Seat) bool { return free(person) && occupant(s) == User(person) })
	}
	add("", func(s *flow.Seat) bool { return who.matches(occupant(s)) })
	add("", func(*flow.Seat) bool { return slices.ContainsFunc(a.Escalated, who.matches) })
	for _, person := range principals {
		add(person, func(*flow.Seat) bool {
			return free(person) && all.naming(person) < 0 && slices.Contains(a.Escalated, User(person))
		})
	}
	return found
}

// known reports whether an actor may be told how an approval stands.
func (a *approval) known(who Who) bool {
	return a.involves(who.Actor) ||
		slices.ContainsFunc(who.Principals, func(p Principal) bool { return a.involves(flow.Actor{Name: p.Name}) })
}
