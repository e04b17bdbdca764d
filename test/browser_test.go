//go:build browser

package test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/stridetest"
)

func newBrowser(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.WindowSize(1400, 800))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return ctx
}

// TestBrowserShowsATask leaves a screenshot, which go test -artifacts keeps.
func TestBrowserShowsATask(t *testing.T) {
	f := newFleet(t, 1, 0)
	f.park("parcel-7")
	browser := newBrowser(t)
	base := "http://" + f.schedulers[0].awaitReady()
	stridetest.Must(chromedp.Run(browser, chromedp.Navigate(base+"/healthz")))(t)
	const logIn = `const r = new XMLHttpRequest(); r.open("POST", "/v1/session", false); r.send('{"token": %q}'); r.status + document.cookie`
	if got := stridetest.Must(chromedp.Run(browser, chromedp.Evaluate[string](fmt.Sprintf(logIn, f.token(flow.RoleViewer)))))(t); got != "200" {
		t.Fatalf("the login's status, and the cookies that a script sees, are %q", got)
	}
	err := chromedp.Do(browser,
		chromedp.Navigate(base+"/asynq/"),
		chromedp.Click(chromedp.CSS(`a[href$="/queues/stride.unserved"]`)),
		chromedp.Click(chromedp.Search(`//*[@role="button"][contains(., "Pending")]`)),
		chromedp.WaitVisible(chromedp.CSS("tbody pre")))
	if err != nil {
		t.Fatal(err)
	}
	picture := stridetest.Must(chromedp.Run(browser, chromedp.CaptureScreenshot()))(t)
	if err := os.WriteFile(filepath.Join(t.ArtifactDir(), "monitor.png"), picture, 0o600); err != nil {
		t.Fatal(err)
	}
	page := stridetest.Must(chromedp.Run(browser, chromedp.Text(chromedp.CSS("body"))))(t)
	for _, want := range []string{"stride:action", `"workflow": "parcel"`, `"run": "parcel-7"`, `"node": "weigh"`} {
		if !strings.Contains(page, want) {
			t.Errorf("the page does not show %s:\n%s", want, page)
		}
	}
	if strings.Contains(page, card) || strings.Contains(page, "Actions") {
		t.Errorf("the page shows a viewer the call's input, or what only an admin may do:\n%s", page)
	}
}
