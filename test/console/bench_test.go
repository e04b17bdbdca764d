//go:build browser

package console

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"golang.org/x/sync/errgroup"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
)

var stored = flag.Int("runs", 100_000, "how many runs BenchmarkConsole stores first")

const loop = `{name: loop, start: count, nodes: {
  count: {type: condition, set: {n: "${n + 1}"}, next: [{when: n < 2500, to: count}, {to: done}]}, done: {type: end}}}`

// ladder has 300 nodes, of which every third chooses between the next two.
func ladder() string {
	var nodes strings.Builder
	for i := 0; i < 300; i += 3 {
		next := fmt.Sprintf(", next: n%d", i+3)
		if i == 297 {
			next = ""
		}
		fmt.Fprintf(&nodes, "  n%d: {type: condition, next: [{when: n > %d, to: n%d}, {to: n%d}]}\n", i, i, i+1, i+2)
		fmt.Fprintf(&nodes, "  n%d: {type: action, action: echo%s}\n  n%d: {type: action, action: echo%s}\n", i+1, next, i+2, next)
	}
	return "name: ladder\nstart: n0\nnodes:\n" + nodes.String()
}

// store leaves one run in ten waiting for a manager, and completes the others.
func (s *site) store(runs int) {
	s.Define(`{name: brief, start: done, nodes: {done: {type: end}}}`)
	var starts errgroup.Group
	starts.SetLimit(64)
	for i := range runs {
		workflow := "brief"
		if i%10 == 0 {
			workflow = "purchase"
		}
		starts.Go(func() error {
			_, err := s.Start(s.tb.Context(), workflow, map[string]any{"item": "Desk", "amount": i}, client.WithStarter("bob"))
			return err
		})
	}
	if err := starts.Wait(); err != nil {
		s.tb.Fatal(err)
	}
}

// BenchmarkConsole times each view from loading the page until its content shows.
func BenchmarkConsole(b *testing.B) {
	s := newSite(b)
	s.store(*stored)
	long := s.awaitStatus(s.Begin(s.Define(loop), map[string]int{"n": 0}), flow.Completed)
	wide := s.awaitStatus(s.Begin(s.Define(ladder()), map[string]int{"n": 150}), flow.Completed)
	b.Logf("%d runs are stored, and the long one has %d events", *stored, long.Seq)
	browser := s.logIn(flow.Token{Name: "dana", Role: flow.RoleAdmin, Groups: alice.Groups})
	for _, view := range []struct {
		name, route string
		await       func(*page)
	}{
		{"inbox", "/inbox", func(p *page) { p.await(`//li[@class="row"][50]`) }},
		{"runs", "/runs", func(p *page) { p.await(`//tbody/tr[50]`) }},
		{"runs-filtered", "/runs?workflow=purchase&status=waiting", func(p *page) { p.await(`//tbody/tr[50]`) }},
		{"10000-events", "/runs/" + long.ID, func(p *page) {
			p.press("Audit trail")
			p.await(fmt.Sprintf(`//span[translate(., ",", "")="%d events"]`, long.Seq))
		}},
		{"300-nodes", "/runs/" + wide.ID, func(p *page) { p.awaitNode("n1", "done") }},
		{"300-nodes-designer", "/designer/ladder", func(p *page) { p.await(node("n1")) }},
	} {
		b.Run(view.name, func(b *testing.B) {
			p := &page{b, browser.ctx}
			for b.Loop() {
				p.do("loading", chromedp.Navigate("about:blank"), chromedp.Navigate(s.url+"/#"+view.route))
				view.await(p)
			}
		})
	}
	b.Run("300-nodes-edit", func(b *testing.B) {
		p := &page{b, browser.ctx}
		p.open("/designer/ladder")
		p.click(node("n1"))
		for i := 0; b.Loop(); i++ {
			p.fill("Action", fmt.Sprintf("a%d%s", i, kb.Enter))
			p.await(fmt.Sprintf(`%s//small[.="a%d"]`, node("n1"), i))
		}
	})
}
