package api_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/redistest"
)

// holder calls with a token that the API made.
type holder struct {
	apitest.Caller
	ID, Secret string
}

func (s *stack) token(name string, role flow.Role, groups ...string) holder {
	body := fmt.Sprintf(`{"name": %q, "role": %q, "groups": %s, "email": "%s@example.com"}`, name, role, strings.Replace(fmt.Sprintf("%q", groups), " ", ",", len(groups)), name)
	h := apitest.Read[holder](s.Post("/v1/tokens", body), http.StatusCreated)
	h.Caller = s.With("Authorization", "Bearer "+h.Secret)
	return h
}

const review = `{name: review, start: ask, nodes: {
  ask: {type: approval, assignees: ["group:managers"], cc: ["user:cora"], next: arrive},
  arrive: {type: signal, signal: parcel}}}`

const broken = `{name: broken, start: a, nodes: {a: {type: action, action: echo, with: {x: "${x}"}}}}`

// trial is one call, as alice would make it.
type trial struct {
	// statuses are those of the callers in TestEveryCallWithEveryRole that have a valid token.
	// The rest get 401, unless theirs follow.
	statuses string
	body     string
	scene    string // what it acts on: see stage
}

// In the order admin, service for alice, service as itself, approver alice, approver eve, viewer
const (
	anyone       = "200 200 200 200 200 200"
	adminOnly    = "200 403 403 403 403 403"
	ifInvolved   = "200 200 200 200 404 200"
	alicesToMake = "200 200 403 200 404 403"
	noApprover   = "200 200 200 403 403 200"
	alicesOwn    = "200 200 403 200 403 403"
)

var trials = map[string]trial{
	"GET /healthz":             {statuses: anyone + " 200 200"},
	"GET /readyz":              {statuses: anyone + " 200 200"},
	"GET /v1/me":               {statuses: anyone},
	"GET /v1/workflows":        {statuses: anyone},
	"GET /v1/workflows/{name}": {anyone, "", "workflow"},
	"PUT /v1/workflows/{name}": {adminOnly, nap, "workflow"},

	"POST /v1/runs":                     {"201 201 201 201 201 403", `{"workflow": "review"}`, ""},
	"GET /v1/runs":                      {statuses: anyone},
	"GET /v1/runs/{id}":                 {ifInvolved, "", "asked"},
	"GET /v1/runs/{id}/events":          {ifInvolved, "", "asked"},
	"POST /v1/runs/{id}/signals/{name}": {"202 202 202 403 403 403", `1`, "own"},
	"POST /v1/runs/{id}/cancel":         {"200 200 200 403 403 403", "", "own"},
	"POST /v1/runs/{id}/retry":          {adminOnly, "", "blocked"},
	"POST /v1/runs/{id}/skip":           {adminOnly, "", "blocked"},
	"POST /v1/runs/{id}/fork":           {"201 403 403 403 403 403", `{"superstep": 0}`, "own"},
	"POST /v1/runs/{id}/pause":          {adminOnly, "", "own"},
	"POST /v1/runs/{id}/step":           {adminOnly, "", "paused"},
	"POST /v1/runs/{id}/resume":         {adminOnly, "", "paused"},
	"POST /v1/runs/{id}/withdraw":       {alicesToMake, `{"comment": "no need"}`, "own"},
	"POST /v1/runs/{id}/resubmit":       {alicesToMake, `{"input": {"a": 1}, "comment": "again"}`, "returned"},

	"POST /v1/callbacks/{token}": {"202 202 202 403 403 403", `{"result": 1}`, "deferred"},

	"GET /v1/approvals":                {statuses: anyone},
	"GET /v1/approvals/{id}":           {ifInvolved, "", "asked"},
	"POST /v1/approvals/batch":         {"200 200 403 200 200 403", `{"decision": "approve", "ids": ["{id}"], "comment": "fine"}`, "asked"},
	"POST /v1/approvals/{id}/approve":  {alicesToMake, `{"seat": 1, "data": 1}`, "asked"},
	"POST /v1/approvals/{id}/reject":   {alicesToMake, "", "asked"},
	"POST /v1/approvals/{id}/return":   {alicesToMake, `{"node": "requester", "comment": "why?"}`, "asked"},
	"POST /v1/approvals/{id}/transfer": {alicesToMake, `{"to": "dan", "comment": "yours"}`, "asked"},
	"POST /v1/approvals/{id}/delegate": {alicesToMake, `{"to": "dan", "comment": "well?"}`, "asked"},
	"POST /v1/approvals/{id}/claim":    {alicesToMake, "", "asked"},
	"POST /v1/approvals/{id}/release":  {alicesToMake, "", "claimed"},
	"POST /v1/approvals/{id}/add":      {alicesToMake, `{"to": "dan", "position": "before"}`, "asked"},
	"POST /v1/approvals/{id}/remove":   {alicesToMake, `{"to": "dan"}`, "added"},

	"GET /v1/people/{name}/proxy":     {"200 200 200 200 403 200", "", "away"},
	"PUT /v1/people/{name}/proxy":     {alicesOwn, proxyToDan, "away"},
	"DELETE /v1/people/{name}/proxy":  {"204 204 403 204 403 403", "", "away"},
	"POST /v1/people/{name}/handover": {alicesOwn, `{"to": "dan"}`, "away"},

	"GET /v1/breakers":        {noApprover, "", "breaker"},
	"PUT /v1/breakers/{name}": {adminOnly, `{"mode": "open"}`, "breaker"},

	"GET /v1/incidents":          {noApprover, "", "blocked"},
	"POST /v1/runs/batch":        {adminOnly, `{"op": "retry", "filter": {"workflow": "broken"}, "dry_run": true}`, "blocked"},
	"GET /v1/batches":            {noApprover, "", "batch"},
	"GET /v1/batches/{id}":       {noApprover, "", "batch"},
	"POST /v1/batches/{id}/stop": {adminOnly, "", "batch"},

	"GET /v1/processes":                 {statuses: noApprover},
	"GET /v1/queues":                    {statuses: noApprover},
	"GET /v1/stats":                     {statuses: noApprover},
	"GET /v1/doctor":                    {statuses: noApprover},
	"GET /v1/workflows/{name}/timing":   {noApprover, "", "workflow"},
	"GET /v1/workflows/{name}/versions": {noApprover, "", "workflow"},
	"POST /v1/drafts/validate":          {adminOnly, nap, ""},
	"POST /v1/drafts/try":               {adminOnly, fmt.Sprintf(`{"source": %q, "outcomes": {"ask": "approve"}}`, review), ""},
	"GET /v1/forms":                     {statuses: "200 200 200 200 200 403"},
	"GET /v1/runs/{id}/audit.csv":       {ifInvolved, "", "asked"},
	"GET /v1/runs/{id}/trace":           {ifInvolved, "", "asked"},

	"GET /v1/session":        {statuses: anyone + " 200 200"},
	"POST /v1/session":       {anyone + " 200 200", `{"token": "` + apitest.Token + `"}`, ""},
	"DELETE /v1/session":     {statuses: "204 204 204 204 204 204 204 204"},
	"POST /v1/session/links": {statuses: "201 403 201 201 201 201"},

	"GET /v1/tokens":         {statuses: adminOnly},
	"POST /v1/tokens":        {"201 403 403 403 403 403", `{"name": "x", "role": "admin"}`, ""},
	"DELETE /v1/tokens/{id}": {"204 403 403 403 403 403", "", "token"},
}

const proxyToDan = `{"to": "dan", "until": "2130-01-01T00:00:00Z"}`

// stage sets a scene up, and returns what a route's parameters stand for in it.
func (s *stack) stage(scene, route string) *strings.Replacer {
	alice, id, name := s.As("alice", "managers"), "", "parcel"
	switch scene {
	case "workflow":
		name = "nap"
	case "away":
		name = "alice"
		s.Put("/v1/people/alice/proxy", proxyToDan).Want(http.StatusOK)
	case "breaker":
		name = "shop"
		s.Put("/v1/workflows/shop", `{name: shop, start: a, nodes: {a: {type: action, action: echo, breaker: shop}}}`).Want(http.StatusOK)
		s.Post("/v1/runs", `{"workflow": "shop"}`).Want(http.StatusCreated)
		redistest.Eventually(s.t, "the breaker to be listed", func() bool { return strings.Contains(s.Get("/v1/breakers").Body, name) })
	case "batch":
		id = apitest.Read[flow.Batch](s.Post("/v1/runs/batch", `{"op": "resume", "filter": {"workflow": "broken"}}`), http.StatusOK).ID
	case "token":
		id = s.token("x", flow.RoleViewer).ID
	case "blocked":
		id = settle(alice, `{"workflow": "broken"}`).ID
	case "deferred":
		s.Put("/v1/workflows/later", `{name: later, start: a, nodes: {a: {type: action, action: later}}}`).Want(http.StatusOK)
		s.Post("/v1/runs", `{"workflow": "later"}`).Want(http.StatusCreated)
		return strings.NewReplacer("{token}", <-s.callbacks)
	case "paused":
		id = settle(alice, `{"workflow": "review", "paused": true}`).ID
	case "own", "returned":
		id = settle(alice, `{"workflow": "review"}`).ID
	case "asked", "claimed", "added":
		id = settle(s.As("bob"), `{"workflow": "review"}`).ID
	}
	switch scene {
	case "returned":
		s.As("max", "managers").Post("/v1/approvals/"+s.onlyApproval(id)+"/return", "").Want(http.StatusOK)
	case "claimed":
		alice.Post("/v1/approvals/"+s.onlyApproval(id)+"/claim", "").Want(http.StatusOK)
	case "added":
		alice.Post("/v1/approvals/"+s.onlyApproval(id)+"/add", `{"to": "dan"}`).Want(http.StatusOK)
	}
	if id != "" && strings.Contains(route, "/approvals") {
		id = s.onlyApproval(id)
	}
	return strings.NewReplacer("{id}", id, "{name}", name)
}

// All tokens but eve's have one name and one group, so that only the role tells them apart.
func TestEveryCallWithEveryRole(t *testing.T) {
	s := newStack(t)
	s.Put("/v1/workflows/review", review).Want(http.StatusOK)
	s.Put("/v1/workflows/broken", broken).Want(http.StatusOK)
	service, revoked := s.token("alice", flow.RoleService, "managers"), s.token("alice", flow.RoleAdmin, "managers")
	s.Send(http.MethodDelete, "/v1/tokens/"+revoked.ID, nil).Want(http.StatusNoContent)
	callers := []struct {
		name string
		apitest.Caller
	}{
		{"admin", s.token("alice", flow.RoleAdmin, "managers").Caller},
		{"service for alice", service.As("alice", "managers")},
		{"service as itself", service.Caller},
		{"approver alice", s.token("alice", flow.RoleApprover, "managers").Caller},
		{"approver eve", s.token("eve", flow.RoleApprover, "staff").Caller},
		{"viewer", s.token("alice", flow.RoleViewer, "managers").Caller},
		{"revoked", revoked.Caller},
		{"no token", s.With("Authorization")},
	}
	routes, conforms := s.document().routes(), s.schemaCheck()
	if listed := slices.Sorted(maps.Keys(trials)); !slices.Equal(listed, routes) {
		t.Fatalf("the document has the routes\n%q, and the table\n%q", routes, listed)
	}
	for _, route := range routes {
		trial, strangers := trials[route], " 401 401"
		method, path, _ := strings.Cut(route, " ")
		// Refusals come first, and so the first call to succeed shows that they left the scene as it was.
		wants, scene := strings.Fields(trial.statuses+strangers), (*strings.Replacer)(nil)
		for i, who := range slices.Backward(callers) {
			if scene == nil {
				scene = s.stage(trial.scene, route)
			}
			body, lines := scene.Replace(trial.body), s.log.count(`operation="`+route+`"`)
			reply := who.Send(method, scene.Replace(path), strings.NewReader(body))
			status, succeeded := strconv.Itoa(reply.Status), reply.Status < http.StatusBadRequest
			if status != wants[i] {
				t.Errorf("%s by %s: %s, want %s: %.200s", route, who.name, status, wants[i], reply.Body)
				continue
			}
			logged := s.log.count(`operation="`+route+`"`) > lines
			inHistory := succeeded && route == "POST /v1/runs" && strings.Contains(reply.Body, `"starter"`)
			if want := !succeeded || method != http.MethodGet && !inHistory; logged != want {
				t.Errorf("%s by %s: logged is %v", route, who.name, logged)
			}
			if !succeeded {
				status = "default"
			} else if method != http.MethodGet {
				scene = nil
			}
			if reply.Status != http.StatusNoContent && !strings.HasPrefix(reply.Header.Get("Content-Type"), "text/csv") {
				conforms(reply.Body, path, strings.ToLower(method), "responses", status, "content", reply.Header.Get("Content-Type"))
			}
		}
		if trial.body != "" {
			conforms(trial.body, path, strings.ToLower(method), "requestBody", "content", "application/json")
		}
	}
}

func TestAnApproverStartsOnlyWhatHasAnApproval(t *testing.T) {
	s := newStack(t)
	s.token("sam", flow.RoleApprover).Post("/v1/runs", `{"workflow": "nap"}`).Want(http.StatusForbidden, "has none")
}

func TestAStoredAdminTokenCannotApproveItsOwnRun(t *testing.T) {
	s := newStack(t)
	ann := s.token("ann", flow.RoleAdmin, "managers")
	approval := "/v1/approvals/" + s.onlyApproval(settle(ann.Caller, `{"workflow": "expense", "input": {"amount": 9000}}`).ID)
	ann.Post(approval+"/approve", "").Want(http.StatusForbidden)
	ann.Post(approval+"/transfer", `{"to": "pal", "seat": 1}`).Want(http.StatusForbidden)
}
