package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stride/stride/flow"
)

var pastTense = map[flow.Verdict]string{
	flow.Approve: "approved", flow.Reject: "rejected", flow.Return: "returned", flow.Claim: "claimed", flow.Release: "released",
	flow.Transfer: "transferred", flow.Delegate: "delegated", flow.Add: "added", flow.Remove: "removed", flow.Handover: "handed over",
}

// describeAct says who did what, and why.
func describeAct(e *flow.Event) string {
	if e.Change == nil || e.Decision == "" {
		return withComment(phrase(string(e.Status), labelled("by", e.Actor)), e.Comment)
	}
	change, did := e.Change, cmp.Or(pastTense[e.Decision], string(e.Decision))
	by := "by " + forWhom(e.Actor, change.For)
	switch e.Decision {
	case flow.Approve, flow.Reject, flow.Return:
		return describeVote(&flow.Vote{Actor: e.Actor, For: change.For, Decision: e.Decision, Comment: e.Comment, Opinion: e.Type == flow.ApprovalAdvised})
	case flow.Handover:
		did, by = phrase(did, "from", change.For, "to", change.To), "by "+e.Actor
	case flow.Add:
		did = phrase(change.To, did, string(positionOfNewest(change)), counted("seat", change.Seat))
	case flow.Remove:
		if i := seatIndex(change, change.Seat); i >= 0 {
			did = change.Seats[i].Assignee + " " + did
		}
	default:
		did = phrase(counted("seat", change.Seat), did, labelled("to", change.To))
	}
	return withComment(did+" "+by, e.Comment)
}

func describeVote(v *flow.Vote) string {
	did := pastTense[v.Decision]
	if v.Opinion {
		did = "opinion to " + string(v.Decision)
	}
	return withComment(did+" by "+forWhom(v.Actor, v.For), v.Comment)
}

func forWhom(actor, principal string) string { return phrase(actor, labelled("for", principal)) }

func withComment(act, comment string) string {
	if comment == "" {
		return act
	}
	return act + `: "` + comment + `"`
}

func seatIndex(change *flow.Change, id int) int {
	return slices.IndexFunc(change.Seats, func(s flow.Seat) bool { return s.ID == id })
}

// positionOfNewest finds where a signer was added: theirs is the highest ID.
func positionOfNewest(change *flow.Change) flow.Position {
	switch added := seatIndex(change, len(change.Seats)); {
	case added < 0 || change.Seats[added].PartOf == 0:
		return flow.Beside
	case added < seatIndex(change, change.Seat):
		return flow.Before
	default:
		return flow.After
	}
}

// describeEffect says how an event leaves an approval, unless the act has said so.
func describeEffect(e *flow.Event) string {
	switch change := e.Change; {
	case change == nil:
		return ""
	case change.Rungs > 0:
		return counted("rungs climbed:", change.Rungs)
	case e.Type == flow.ApprovalDecided && change.Status == "":
		return "still open"
	case e.Type == flow.ApprovalChanged:
		return labelled("now", string(change.Status))
	default:
		return ""
	}
}

func describeNotification(n *flow.Notification) string {
	return phrase(string(n.Type), "on channel", n.Channel, labelled("to", strings.Join(n.To, ", ")))
}
