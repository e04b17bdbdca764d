//go:build browser

package console

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/stridetest"
)

const valid = `//*[@role="status"][.="Valid"]`

// drop drags a node from the palette to some way below the start.
func (p *page) drop(kind string, below float64) {
	p.tb.Helper()
	start := p.centre(node("(start)"))
	p.drag(p.centre(button(kind)), point{start.X, start.Y + below})
	p.await(node(strings.ToLower(kind)))
}

func (p *page) connect(from, to string) {
	p.tb.Helper()
	p.drag(p.centre(node(from)+`//*[@data-handleid="next"]`), p.centre(node(to)))
	p.until(first(`//*[@aria-label="Edge from ` + from + ` to ` + to + `"]`))
}

func (s *site) source(name string) string {
	workflow, _, err := s.Workflow(s.Context(), name, 0)
	return string(stridetest.Must(workflow, err)(s.tb).Source())
}

func TestBrowserDrawsAWorkflow(t *testing.T) {
	s := newSite(t)
	p := s.logIn(dana)
	p.open("/designer")
	p.press("New workflow")
	p.fill("Name", "drawn")
	p.confirm()
	p.drop("Approval", 90)
	p.drop("Action", 180)
	p.fill("Name", "book"+kb.Enter)
	p.drop("End", 270)
	p.fill("Output", "{ledger: 9007199254740993}"+kb.Tab)
	p.connect("(start)", "approval")
	p.connect("approval", "book")
	p.connect("book", "end")

	p.awaitNode("approval", "problem")
	p.click(node("approval"))
	p.fill("Assignees", "group:managers"+kb.Tab)
	p.await(valid)
	p.press("Try an input")
	p.press("Try it")
	p.awaitNode("end", "done")
	if runs := stridetest.Must(s.Runs(s.Context(), client.RunFilter{}))(t).Items; len(runs) > 0 {
		t.Errorf("trying an input started %v", runs)
	}
	p.press("Publish")
	p.confirm()

	run := s.Require(s.Begin("drawn", nil), flow.Waiting)
	s.decide(run.WaitingOn[0].ID, flow.Approve, alice, flow.Decision{})
	if output := string(s.awaitStatus(run.ID, flow.Completed).Output); output != `{"ledger":9007199254740993}` {
		t.Errorf("the output is %s, from\n%s", output, s.source("drawn"))
	}
}

func TestBrowserSavesADefinitionAsItWas(t *testing.T) {
	s := newSite(t)
	before := s.source("purchase")
	p := s.logIn(dana)
	p.open("/designer/purchase")
	p.click(`//textarea[@aria-label="YAML"]`)
	p.do("typing a comment", chromedp.KeyEvent(kb.End, chromedp.KeyModifiers(kb.ModifierCtrl)), chromedp.KeyEvent("# mine"))
	p.click(node("legal"))
	p.do("deleting a node", chromedp.KeyEvent(kb.Delete))
	p.awaitNo(node("legal"))
	p.do("undoing", chromedp.KeyEvent("z", chromedp.KeyModifiers(kb.ModifierCtrl)))
	p.await(node("legal"))
	p.click(node("pay"))
	p.fill("Action", "bank.send"+kb.Enter)
	p.press("Compare")
	p.await(`//*[@class="diff"][count(.//code[@data-tone])=3]//code[@data-tone="good"][contains(., "bank.send")]`)
	p.press("Close")
	p.press("Publish")
	p.confirm()
	if after := s.source("purchase"); after != strings.Replace(before, "bank.pay", "bank.send", 1)+"# mine" {
		t.Errorf("it became\n%s", after)
	}

	// A comment alone makes no new version, and must be kept all the same.
	p.click(`//textarea[@aria-label="YAML"]`)
	p.do("typing", chromedp.KeyEvent(kb.End, chromedp.KeyModifiers(kb.ModifierCtrl)), chromedp.KeyEvent(" too"))
	p.press("Publish")
	p.confirm()
	p.open("/designer")
	p.click(`//a[.="purchase"]`)
	p.await(`//textarea[@aria-label="YAML"]`)
	if text := evaluate[string](p, first(`//textarea[@aria-label="YAML"]`)+".value"); !strings.HasSuffix(text, "# mine too") {
		t.Errorf("it opens as\n%s", text)
	}
}
