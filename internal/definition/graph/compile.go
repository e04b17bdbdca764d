package graph

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/stride/stride/internal/jsonx"
)

// Limits on one definition.
const (
	MaxBytes    = 1 << 20
	MaxNodes    = 2_000
	MaxBranches = 10_000
)

const tooLarge = "the definition is larger than the limit of 1 MiB"

// Compile checks a definition in YAML or JSON. It returns either a graph or
// every problem, in line order. The file name only labels the problems.
func Compile(file string, source []byte) (*Graph, []Problem) { return compile(file, source, false) }

// Load is Compile for a definition that an earlier release may have published or
// saved a run of. One that only the earlier rules accept runs by those, and has its
// problems in [Graph.Unpublishable].
func Load(file string, source []byte) (*Graph, []Problem) {
	g, problems := Compile(file, source)
	if g != nil {
		return g, nil
	}
	if g, _ = compile(file, source, true); g == nil {
		return nil, problems
	}
	g.Unpublishable = problems
	return g, nil
}

func compile(file string, source []byte, lenient bool) (*Graph, []Problem) {
	problems := &report{file: file}
	text, ok := decode(source, problems)
	if !ok {
		return nil, problems.sorted()
	}
	root := read(string(jsonx.Uncommented(text)), problems)
	if root == nil {
		return nil, problems.sorted()
	}
	c := &compiler{
		report:    problems,
		graph:     &Graph{Source: text, byName: map[string]*Node{}},
		drafts:    map[*Node]*draft{},
		lenient:   lenient,
		variables: map[string]bool{},
		assigned:  map[string]bool{},
		calendars: map[string]*Calendar{},
	}
	c.workflow(root)
	if len(c.problems) > 0 {
		return nil, c.sorted()
	}
	c.graph.Definition = root.json()
	digest := sha256.Sum256(jsonx.Sorted(c.graph.Definition))
	c.graph.Digest = hex.EncodeToString(digest[:])
	return c.graph, nil
}

// ReadYAML turns YAML of up to MaxBytes into clean JSON, by the rules of definitions.
func ReadYAML(text []byte) (json.RawMessage, error) {
	if len(text) > MaxBytes {
		return nil, errors.New("too large: the limit for YAML is 1 MiB")
	}
	problems := &report{}
	root := read(string(text), problems)
	if all := problems.sorted(); len(all) > 0 {
		return nil, errors.New(all[0].String())
	}
	return jsonx.Clean(root.json())
}

// decode returns a copy of source in UTF-8.
func decode(source []byte, problems *report) ([]byte, bool) {
	if len(source) > MaxBytes {
		problems.add(position{}, "", tooLarge)
		return nil, false
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), source)
	if err != nil || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		problems.add(position{}, "", "the definition is not UTF-8 text: save it as UTF-8")
		return nil, false
	}
	return text, true
}

// compiler builds a graph from a tree, and carries on past problems.
type compiler struct {
	*report
	graph     *Graph
	nodeNames []string
	stages    map[string]bool // nil when the list could not be read
	start     *draft
	drafts    map[*Node]*draft
	variables map[string]bool // every name that the input or a node can set
	assigned  map[string]bool // those that a node can set
	uses      []use
	// lenient keeps to the rules of the first release. Each later check must give way to it.
	lenient bool
	// partial is set once a node or a route is in doubt. Blocks are then left
	// unchecked, as their problems would only echo that one.
	partial bool

	calendars     map[string]*Calendar // nil when they could not be read
	calendarNames []string
}

// draft is what the checks need to know of a node, or of `start`, beyond the
// compiled form.
type draft struct {
	node     *Node // nil for `start`
	at       position
	fields   fields
	routes   []edge // those of `next` come first
	branches []edge
	mentions []*Node // probable targets in what could not be compiled
}

// edge is one case of a route, or one branch.
type edge struct {
	from field
	to   *Node
}

func (c *compiler) workflow(root *value) {
	// $schema is for editors, and no part of what the definition means.
	root.members = slices.DeleteFunc(root.members, func(m member) bool { return m.key == "$schema" })
	c.start = &draft{}
	top, ok := field{compiler: c, owner: c.start, value: root}.object("name", "description", "input", "stages", "schedule", "calendars", "on_end", "start", "nodes")
	if !ok {
		return
	}
	c.graph.Name = top.need("name").name("")
	top.get("description").text()
	c.declareStages(top.get("stages"))
	closed := c.input(top.get("input"))
	c.declareCalendars(top.get("calendars"))
	c.graph.OnEnd = top.get("on_end").onEnd()
	hasNodes := c.nodes(top.need("nodes"))
	if hasNodes {
		c.graph.Start = top.need("start").route(nothing)
	}
	c.protect(root)
	if c.graph.Schedule = top.get("schedule").schedule(); !hasNodes {
		return
	}
	c.checkNames(closed)
	c.checkReachable()
	c.checkMergesNamed()
	if !c.partial {
		c.checkBlocks()
	}
}

func (c *compiler) declareStages(f field) {
	items, ok := f.list("a list of names")
	if f.given() && !ok {
		return
	}
	c.stages = map[string]bool{}
	for _, item := range items {
		stage := item.name("")
		if c.stages[stage] && stage != "" {
			item.problem("%q is listed twice", stage)
		}
		c.stages[stage] = true
		c.graph.Stages = append(c.graph.Stages, stage)
	}
}

// nodes compiles the nodes, and reports whether there are any to check.
func (c *compiler) nodes(f field) bool {
	if !f.is(kindObject, "an object of nodes by name") {
		return false
	}
	members := f.value.members
	if len(members) == 0 || len(members) > MaxNodes {
		f.problem("a workflow has from 1 to %d nodes, not %d", MaxNodes, len(members))
		return false
	}
	// Routes point forward too, so every node and its type must be known first.
	for _, m := range members {
		c.declareNode(m)
	}
	for i, n := range c.graph.Nodes {
		c.node(c.drafts[n], members[i].value)
	}
	return true
}

// checkReachable reports the first node of each part that `start` never leads to.
func (c *compiler) checkReachable() {
	first := c.start.successors()
	if len(first) == 0 {
		return
	}
	reached, entered := map[*Node]bool{}, map[*Node]bool{}
	successors := func(n *Node) []*Node { return c.drafts[n].successors() }
	flood(reached, first, successors)
	for _, n := range c.graph.Nodes {
		for _, next := range successors(n) {
			entered[next] = true
		}
	}
	heads := slices.DeleteFunc(slices.Clone(c.graph.Nodes), func(n *Node) bool { return entered[n] })
	for _, n := range append(heads, c.graph.Nodes...) {
		if !reached[n] && (n.Merge == nil || n.Merge.Parallel != nil) {
			c.add(c.drafts[n].at, n.Name, "unreachable: no route from start leads here")
		}
		flood(reached, []*Node{n}, successors)
	}
}

func (d *draft) successors() []*Node {
	nodes := slices.Concat(targets(d.routes), targets(d.branches), d.mentions)
	if d.node != nil && d.node.Parallel != nil && d.node.Parallel.Merge != nil {
		nodes = append(nodes, d.node.Parallel.Merge)
	}
	return nodes
}

func targets(edges []edge) []*Node {
	nodes := make([]*Node, len(edges))
	for i, e := range edges {
		nodes[i] = e.to
	}
	return nodes
}

// flood marks in seen, and returns, the unseen nodes that next leads to from
// the given ones, those included.
func flood(seen map[*Node]bool, from []*Node, next func(*Node) []*Node) []*Node {
	var found []*Node
	visit := func(nodes []*Node) {
		for _, n := range nodes {
			if !seen[n] {
				seen[n] = true
				found = append(found, n)
			}
		}
	}
	visit(from)
	for i := 0; i < len(found); i++ { //nolint:intrange // the list grows
		visit(next(found[i]))
	}
	return found
}
