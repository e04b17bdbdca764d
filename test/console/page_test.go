//go:build browser

package console

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/stridetest"
)

const patience = time.Minute

// page is a browser of its own. Its selectors are XPath.
type page struct {
	tb  testing.TB
	ctx context.Context
}

// logIn types a new token into the login form. From then on, a script error or
// a breach of the content security policy fails the test.
func (s *site) logIn(who flow.Token) *page {
	s.tb.Helper()
	_, secret, err := s.CreateToken(s.Context(), who)
	if err != nil {
		s.tb.Fatal(err)
	}
	ctx, closeBrowser := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.WSURLReadTimeout(patience))...)
	ctx, closeTab := chromedp.NewContext(ctx)
	messages, watched := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(watched)
		for message, err := range messages {
			if err == nil && isFault(message) {
				s.tb.Errorf("the browser says: %s", message.Text)
			}
		}
	}()
	p := &page{s.tb, ctx}
	s.tb.Cleanup(func() {
		if s.tb.Failed() {
			p.describe()
		}
		closeTab()
		closeBrowser()
		<-watched
	})
	p.do("opening the console", chromedp.EmulateViewport(1440, 860), chromedp.Navigate(s.url))
	p.fill("Access token", secret+kb.Enter)
	p.await(`//nav`)
	return p
}

// isFault leaves out a 404, which is how the API says that someone has no proxy
// or that a name is free, and which Chromium logs as an error.
func isFault(m chromedp.ConsoleMessage) bool {
	serious := m.Type == chromedp.ConsoleError || m.Type == chromedp.ConsoleException || m.Type == chromedp.ConsoleWarning
	return serious && !strings.Contains(m.Text, "responded with a status of 404")
}

// describe logs the page's text, and leaves a screenshot that go test -artifacts keeps.
func (p *page) describe() {
	ctx, cancel := context.WithTimeout(p.ctx, 10*time.Second)
	defer cancel()
	text, _ := chromedp.Run(ctx, chromedp.Evaluate[string]("document.body.innerText"))
	p.tb.Logf("the page shows: %.3000s", strings.Join(strings.Fields(text), " "))
	picture, _ := chromedp.Run(ctx, chromedp.CaptureScreenshot())
	_ = os.WriteFile(filepath.Join(p.tb.ArtifactDir(), "page.png"), picture, 0o600)
}

func (p *page) do(what string, steps ...chromedp.Action[chromedp.Void]) {
	p.tb.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		p.tb.Fatalf("%s: %v", what, err)
	}
}

func evaluate[T any](p *page, script string) T {
	p.tb.Helper()
	return stridetest.Must(chromedp.Run(p.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise)))(p.tb)
}

func (p *page) open(route string) {
	p.tb.Helper()
	evaluate[string](p, fmt.Sprintf("location.hash = %q", route))
}

func first(xpath string) string {
	return fmt.Sprintf("document.evaluate(%q, document, null, XPathResult.FIRST_ORDERED_NODE_TYPE).singleNodeValue", xpath)
}

func (p *page) until(condition string) {
	p.tb.Helper()
	script := fmt.Sprintf(`new Promise(done => {
		const end = Date.now() + %d, look = () => (%s) ? done(true) : Date.now() > end ? done(false) : setTimeout(look, 20);
		look();
	})`, patience.Milliseconds(), condition)
	if !evaluate[bool](p, script) {
		p.tb.Fatalf("it never came true that %s", condition)
	}
}

func (p *page) await(xpath string) {
	p.tb.Helper()
	p.until(first(xpath) + "?.checkVisibility()")
}

func (p *page) awaitNo(xpath string) {
	p.tb.Helper()
	p.until("!" + first(xpath))
}

func (p *page) awaitText(texts ...string) {
	p.tb.Helper()
	for _, text := range texts {
		p.until(fmt.Sprintf("document.body.innerText.includes(%q)", text))
	}
}

type point struct{ X, Y float64 }

// centre waits until an element is enabled, has come to rest and is not covered.
func (p *page) centre(xpath string) point {
	p.tb.Helper()
	p.until(fmt.Sprintf(`(e => {
		if (!e || e.disabled) return false;
		if (!e.closest(".react-flow")) e.scrollIntoView({block: "nearest"});
		const box = e.getBoundingClientRect(), last = window.centre;
		window.centre = {X: box.x + box.width/2, Y: box.y + box.height/2};
		return last?.X === centre.X && last.Y === centre.Y && e.contains(document.elementFromPoint(centre.X, centre.Y));
	})(%s)`, first(xpath)))
	return evaluate[point](p, "centre")
}

func (p *page) click(xpath string) {
	p.tb.Helper()
	at := p.centre(xpath)
	p.do("clicking "+xpath, chromedp.MouseClickXY(at.X, at.Y))
}

func button(name string) string { return fmt.Sprintf(`//button[normalize-space()=%q]`, name) }

func (p *page) press(name string) {
	p.tb.Helper()
	p.click(button(name))
}

// confirm presses a dialog's main button, and waits for the dialog to close.
func (p *page) confirm() {
	p.tb.Helper()
	p.click(`//dialog//button[@type="submit"]`)
	p.awaitNo(`//dialog`)
}

func field(label string) string {
	return fmt.Sprintf(`//label[span[normalize-space(text()[1])=%q]][not(ancestor::*[@hidden])]/*[self::input or self::textarea or self::select]`, label)
}

// fill types over what a field holds. In a select, it chooses by name.
func (p *page) fill(label, text string) {
	p.tb.Helper()
	p.await(field(label))
	evaluate[bool](p, fmt.Sprintf("(e => (e.focus(), e.select?.(), true))(%s)", first(field(label))))
	p.do("typing into "+label, chromedp.KeyEvent(text))
}

func (p *page) drag(from, to point) {
	p.tb.Helper()
	p.do("dragging", chromedp.DragAndDropXY(from.X, from.Y, to.X, to.Y))
}

func node(name string) string {
	return fmt.Sprintf(`//*[contains(@class, "react-flow__node")][@data-id=%q]`, name)
}

func (p *page) awaitNode(name, state string) {
	p.tb.Helper()
	p.await(fmt.Sprintf(`%s/*[@data-state=%q]`, node(name), state))
}
