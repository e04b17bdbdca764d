//go:build unix

package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/redistest"
)

// openLink does with the first login link in a text what the console would.
func openLink(t *testing.T, text string) apitest.Caller {
	link := regexp.MustCompile(`http://(\S+)/#login=(\w+)`).FindStringSubmatch(text)
	if link == nil {
		t.Fatalf("no link in %s", text)
	}
	visitor := apitest.New(t, link[1]).With("Authorization")
	return visitor.WithCookies(visitor.Post("/v1/session", fmt.Sprintf(`{"link": %q}`, link[2])).Want(http.StatusOK))
}

func TestDevPrintsALinkAndTheDoctorExaminesIt(t *testing.T) {
	w := newWorkspace(t)
	dev := w.dev()
	openLink(t, dev.output()).Get("/v1/me").Want(http.StatusOK, `"role":"admin"`)
	openLink(t, w.run("stride console", 0)).Get("/v1/me").Want(http.StatusOK, `"role":"admin"`)

	w.run("stride doctor", 0, "1 scheduler and 1 worker are alive", "syncs every write")
	w.run("stride publish "+purchaseFile+"; stride doctor", 1, "FAIL", "Fix: set STRIDE_ENDPOINT_FINANCE")
	address := w.read(".stride/url")
	w.run("STRIDE_REDIS_URL=$(cat .stride/redis-url) stride doctor --json --token wrong", 1, `{"check":"workflows","level":"fail","message":"no worker`)
	w.run("stride doctor --token wrong", 1, "not valid")
	dev.stop()
	w.run("stride doctor --url "+address, 1, "nothing answers at "+address, "STRIDE_REDIS_URL")
}

func TestDemoServesSamples(t *testing.T) {
	demo := newWorkspace(t).start("stride", "demo", "--serve", "--json")
	demo.await("}]}\n")
	var served struct{ Logins []demoLogin }
	must(t, json.NewDecoder(strings.NewReader(demo.output())).Decode(&served))
	admin, manager := openLink(t, served.Logins[0].Link), openLink(t, served.Logins[1].Link)
	if inbox := apitest.Read[flow.Page[flow.ApprovalTask]](manager.Get("/v1/approvals"), http.StatusOK); len(inbox.Items) != 8 {
		t.Errorf("the manager has %d requests", len(inbox.Items))
	}
	admin.Get("/v1/approvals?mine=true").Want(http.StatusOK, "Hanover")
	admin.Get("/v1/runs?workflow=expense").Want(http.StatusOK, `"stage":"paid"`, `"stage":"refused"`)
	findings := apitest.Read[diagnosis](admin.Get("/v1/doctor"), http.StatusOK).Items
	findings = slices.DeleteFunc(findings, func(f flow.Finding) bool { return f.Level == flow.LevelOK })
	if len(findings) != 1 || findings[0].Level != flow.LevelWarn || !strings.Contains(findings[0].Message, "throwaway") {
		t.Errorf("the doctor found %+v", findings)
	}
	redistest.Eventually(t, "an incident", func() bool { return strings.Contains(admin.Get("/v1/runs/order-7302").Body, "has no postcode") })
	admin.Post("/v1/runs/order-7302/retry", `{"vars": {"postcode": "10115"}}`).Want(http.StatusOK)
	admin.Get("/v1/runs/order-7302?wait=1m").Want(http.StatusOK, `"stage":"shipped"`)
	demo.interrupt()
	if output := demo.wait(0); strings.Contains(output, "level=") {
		t.Errorf("it logged:\n%s", output)
	}
}
