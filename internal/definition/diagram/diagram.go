// Package diagram draws a workflow in Mermaid or in Graphviz's DOT. Users' text
// appears only in labels, never in an identifier.
package diagram

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/jsonx"
)

// picture is what both formats show.
type picture struct {
	top    block
	arrows []arrow

	ids      map[*graph.Node]string
	finishes bool // some path completes the run without an end node
}

// block is the top level, or a frame around a parallel, its branches and its merge.
type block struct {
	id, title string
	boxes     []box
	blocks    []*block
}

type box struct {
	id    string
	shape shape
	lines []string
}

type arrow struct {
	from, to, label string
	detour          bool // taken when a node does not succeed
}

// shape is the outline of a box in each format.
type shape struct{ open, close, dot string }

var (
	terminal = shape{"((", "))", "shape=circle"}
	shapes   = map[graph.Type]shape{
		graph.Action:    {"[", "]", "shape=box"},
		graph.Condition: {"{", "}", "shape=diamond"},
		graph.Approval:  {"{{", "}}", "shape=hexagon"},
		graph.Timer:     {"(", ")", "shape=ellipse"},
		graph.Signal:    {">", "]", "shape=note"},
		graph.Workflow:  {"[[", "]]", "shape=component"},
		graph.Notify:    {"[/", "/]", "shape=parallelogram"},
		graph.Parallel:  {"[/", `\]`, "shape=trapezium"},
		graph.Merge:     {`[\`, "/]", "shape=invtrapezium"},
		graph.End:       {"([", "])", "shape=box, style=rounded, peripheries=2"},
	}
)

const startID, finishID = "start", "finish"

func draw(g *graph.Graph) *picture {
	p := &picture{ids: map[*graph.Node]string{}}
	blocks := map[*graph.Node]*block{nil: &p.top}
	for i, n := range g.Nodes {
		p.ids[n] = "n" + strconv.Itoa(i)
		if n.Type == graph.Parallel {
			blocks[n] = &block{id: "cluster_" + p.ids[n], title: n.Name}
		}
	}
	definition := members(g.Definition)
	p.top.boxes = []box{{startID, terminal, []string{"start", text(members(definition["schedule"])["cron"]), after("on_end via", members(definition["on_end"])["channel"])}}}
	p.route(startID, "", g.Start)
	nodes := members(definition["nodes"])
	for _, n := range g.Nodes {
		written, in := members(nodes[n.Name]), blocks[n.Block]
		switch n.Type {
		case graph.Parallel:
			in.blocks, in = append(in.blocks, blocks[n]), blocks[n]
		case graph.Merge:
			in = blocks[n.Merge.Parallel]
		}
		lines := slices.Concat([]string{n.Name, string(n.Type) + " " + detail(n, written)}, notes(n, written))
		in.boxes = append(in.boxes, box{p.ids[n], shapes[n.Type], lines})
		p.exits(n, written)
	}
	if p.finishes {
		p.top.boxes = append(p.top.boxes, box{finishID, terminal, []string{"completed"}})
	}
	return p
}

// fields holds an object as it was written, which a compiled template cannot tell.
type fields map[string]json.RawMessage

func members(object json.RawMessage) fields { return maps.Collect(jsonx.EachMember(object)) }

// text gives a value as text, and a list with commas.
func text(value json.RawMessage) string {
	items, err := jsonx.Items(value)
	if err != nil {
		return jsonx.Text(value)
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, ", ")
}

// after puts a word before a value, if there is a value.
func after(word string, value json.RawMessage) string {
	if value == nil {
		return ""
	}
	return word + " " + text(value)
}

// detail says what a node does.
func detail(n *graph.Node, written fields) string {
	switch {
	case n.Notify != nil:
		return after("via", written["channel"]) + " " + after("to", written["to"])
	case n.Call != nil:
		return n.Call.Action
	case n.End != nil:
		return n.End.Status
	}
	return cmp.Or(n.Signal, n.Workflow, after("by", written["assignees"]), after("after", written["after"]),
		after("until", written["until"]), after("limit", written["limit"]), after("wait", written["wait"]))
}

// notes gives a node's further lines, of which the empty ones are not shown.
func notes(n *graph.Node, written fields) []string {
	var lines []string
	if n.Approval != nil {
		if n.Approval.Quorum > 0 {
			lines = append(lines, "quorum "+strconv.Itoa(n.Approval.Quorum))
		} else if n.Approval.Rule != "any" {
			lines = append(lines, "rule "+n.Approval.Rule)
		}
		lines = append(lines, after("via", written["channel"]), after("cc", written["cc"]), after("remind every", members(written["remind"])["every"]))
		rungs, _ := jsonx.Items(written["escalate"]) // none when absent
		for _, raw := range rungs {
			rung := members(raw)
			lines = append(lines, after("after", rung["after"])+after(" also", rung["assignees"]))
		}
	}
	return append(lines, after("calendar", written["calendar"]), text(written["description"]))
}

func (p *picture) exits(n *graph.Node, written fields) {
	from := p.ids[n]
	switch {
	case n.Parallel != nil:
		p.branches(n, written)
	case n.Next != nil:
		p.route(from, "", n.Next)
	case n.Block != nil:
		p.arrows = append(p.arrows, arrow{from: from, to: p.ids[n.Block.Parallel.Merge], label: "done"})
	case n.End == nil:
		p.arrows, p.finishes = append(p.arrows, arrow{from: from, to: finishID, label: "done"}), true
	}
	p.route(from, "on_error", n.OnError)
	if n.Approval != nil {
		p.route(from, "on_reject", n.Approval.OnReject)
		p.route(from, "on_return", n.Approval.OnReturn)
	}
	if n.Deadline != nil {
		p.route(from, after("deadline", members(written["deadline"])["after"]), n.Deadline.To)
	}
}

// route draws the cases in words that show their order. Only a detour has a name.
func (p *picture) route(from, detour string, route graph.Route) {
	for i, c := range route {
		label := detour
		if i > 0 {
			label += " else"
		}
		p.arrows = append(p.arrows, arrow{from, p.ids[c.To], cmp.Or(label+condition(c), "next"), detour != ""})
	}
}

func (p *picture) branches(n *graph.Node, written fields) {
	from, spec := p.ids[n], n.Parallel
	for _, c := range spec.Branches {
		p.arrows = append(p.arrows, arrow{from: from, to: p.ids[c.To], label: "branch" + condition(c)})
	}
	if spec.Branch != nil {
		p.arrows = append(p.arrows, arrow{from: from, to: p.ids[spec.Branch], label: after("each "+spec.As+" in", written["each"])})
	}
}

func condition(c graph.Case) string {
	if c.When == nil {
		return ""
	}
	return " if " + c.When.String()
}

// maxLineChars keeps a long text from crowding out the picture.
const maxLineChars = 120

// label makes each text one printable line, escapes it, and joins those that
// are not empty.
func label(escape func(string) string, lineBreak string, texts ...string) string {
	var lines []string
	for _, text := range texts {
		line := []rune(strings.Map(printable, strings.Join(strings.Fields(text), " ")))
		if len(line) > maxLineChars {
			line = append(line[:maxLineChars-1], '…')
		}
		if len(line) > 0 {
			lines = append(lines, escape(string(line)))
		}
	}
	return `"` + strings.Join(lines, lineBreak) + `"`
}

// printable keeps the joiners, which some scripts and emoji need.
func printable(r rune) rune {
	if unicode.IsGraphic(r) || unicode.Is(unicode.Join_Control, r) {
		return r
	}
	return unicode.ReplacementChar
}
