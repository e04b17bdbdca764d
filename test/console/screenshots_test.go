//go:build browser

package console

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/stridetest"
)

var images = flag.String("images", "", "the folder for the README's screenshots; by default, the test's artifacts")

func (p *page) photograph(name string) {
	p.tb.Helper()
	p.until(`document.fonts.status === "loaded" && !document.querySelector(".loading") && document.getAnimations().length === 0`)
	folder := *images
	if folder == "" {
		folder = p.tb.ArtifactDir()
	}
	picture := stridetest.Must(chromedp.Run(p.ctx, chromedp.CaptureScreenshot()))(p.tb)
	if err := os.WriteFile(filepath.Join(folder, name), picture, 0o600); err != nil {
		p.tb.Fatal(err)
	}
}

func TestBrowserTakesTheScreenshots(t *testing.T) {
	s := newSite(t)
	s.decide(s.ask("po-1042", "bob", `{"item": "Laptops for the support team", "amount": 18400.00}`).WaitingOn[0].ID, flow.Approve, alice,
		flow.Decision{Comment: "Planned for this quarter."})
	run := s.Until("po-1042", "is in review", func(run flow.Run) bool { return run.Status == flow.Waiting && len(run.WaitingOn) == 2 })
	s.decide(run.WaitingOn[0].ID, flow.Approve, dana, flow.Decision{Comment: "Booked to IT equipment.", Data: map[string]string{"account": "6815"}})

	p := s.logIn(dana)
	p.open("/runs/po-1042")
	p.awaitNode("finance", "approved")
	p.awaitText("Contract for Laptops")
	p.photograph("run.png")

	p.open("/designer/purchase")
	p.await(valid)
	p.click(node("manager"))
	p.await(fmt.Sprintf(`%s[.="group:managers"]`, field("Assignees")))
	p.photograph("designer.png")
}
