package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/asynqx/monitor"
	"github.com/stride/stride/internal/server/link"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/step/wire"
)

// access says who may call a route. The zero value lets no one.
type access struct {
	public bool // it needs no token
	page   bool // people open it in a browser
	roles  []flow.Role
	// only narrows what those roles may reach, by the request's path.
	only func(*call, context.Context) error
	// personal keeps out a service that does not say for whom it acts.
	personal bool
	// diagnostic is still answered when Redis has lost its data.
	diagnostic bool
}

var (
	admins    = []flow.Role{flow.RoleAdmin}
	services  = []flow.Role{flow.RoleAdmin, flow.RoleService}
	actors    = []flow.Role{flow.RoleAdmin, flow.RoleService, flow.RoleApprover}
	observers = []flow.Role{flow.RoleAdmin, flow.RoleService, flow.RoleViewer}
	readers   = []flow.Role{flow.RoleAdmin, flow.RoleService, flow.RoleApprover, flow.RoleViewer}

	onApproval = access{roles: actors, personal: true, only: (*call).seesApprovalInPath}
)

const startRoute = "POST /v1/runs"

// accessTo is the whole policy. A route that it lacks is closed to everyone.
// Whose approval or run it is to act on is the engine's rule, and not found here.
var accessTo = map[string]access{
	"GET " + healthPath:              {public: true},
	"GET " + readyPath:               {public: true},
	"GET " + link.Path + linkInPath:  {public: true},
	"POST " + link.Path + linkInPath: {public: true},

	"/":                   {roles: readers}, // only says that there is no such route
	"GET " + documentPath: {roles: readers},
	"GET /v1/me":          {roles: readers},

	metricsRoute: {roles: observers, diagnostic: true},
	monitor.Path: {roles: observers, page: true, only: (*call).mayUseMonitor},

	consoleRoute:             {public: true},
	assetsRoute:              {public: true},
	"GET " + oidcPath:        {public: true},
	"GET " + callbackPath:    {public: true},
	"GET /v1/session":        {public: true},
	"POST /v1/session":       {public: true},
	"DELETE /v1/session":     {public: true},
	"POST /v1/session/links": {roles: readers},

	"GET /v1/processes": {roles: observers},
	"GET /v1/queues":    {roles: observers},
	"GET /v1/stats":     {roles: observers},
	"GET /v1/doctor":    {roles: observers, diagnostic: true},

	"POST /v1/drafts/validate":          {roles: admins},
	"POST /v1/drafts/try":               {roles: admins},
	"GET /v1/forms":                     {roles: actors}, // listForms keeps an approver to what they may start
	"GET /v1/workflows/{name}/versions": {roles: observers},
	"GET /v1/workflows/{name}/timing":   {roles: observers},
	"GET /v1/runs/{id}/audit.csv":       {roles: readers, only: (*call).seesRunInPath},
	"GET /v1/runs/{id}/trace":           {roles: readers, only: (*call).seesRunInPath},

	"GET /v1/workflows":        {roles: readers},
	"GET /v1/workflows/{name}": {roles: readers},
	"PUT /v1/workflows/{name}": {roles: admins},

	startRoute:                          {roles: actors},
	"GET /v1/runs":                      {roles: readers}, // listRuns keeps an approver to their own
	"GET /v1/runs/{id}":                 {roles: readers, only: (*call).seesRunInPath},
	"GET /v1/runs/{id}/events":          {roles: readers, only: (*call).seesRunInPath},
	"POST /v1/runs/{id}/withdraw":       {roles: actors, personal: true, only: (*call).seesRunInPath},
	"POST /v1/runs/{id}/resubmit":       {roles: actors, personal: true, only: (*call).seesRunInPath},
	"POST /v1/runs/{id}/signals/{name}": {roles: services},
	"POST /v1/runs/{id}/cancel":         {roles: services},
	"POST /v1/runs/{id}/retry":          {roles: admins},
	"POST /v1/runs/{id}/skip":           {roles: admins},
	"POST /v1/runs/{id}/fork":           {roles: admins},
	"POST /v1/runs/{id}/pause":          {roles: admins},
	"POST /v1/runs/{id}/step":           {roles: admins},
	"POST /v1/runs/{id}/resume":         {roles: admins},

	"POST /v1/callbacks/{token}": {roles: services},

	"GET /v1/approvals":                {roles: readers}, // listApprovals too
	"GET /v1/approvals/{id}":           {roles: readers, only: (*call).seesApprovalInPath},
	"POST /v1/approvals/batch":         {roles: actors, personal: true}, // outcomes hides what an approver may not see
	"POST /v1/approvals/{id}/approve":  onApproval,
	"POST /v1/approvals/{id}/reject":   onApproval,
	"POST /v1/approvals/{id}/return":   onApproval,
	"POST /v1/approvals/{id}/transfer": onApproval,
	"POST /v1/approvals/{id}/delegate": onApproval,
	"POST /v1/approvals/{id}/claim":    onApproval,
	"POST /v1/approvals/{id}/release":  onApproval,
	"POST /v1/approvals/{id}/add":      onApproval,
	"POST /v1/approvals/{id}/remove":   onApproval,

	"GET /v1/people/{name}/proxy":     {roles: readers, only: (*call).seesPerson},
	"PUT /v1/people/{name}/proxy":     {roles: actors, personal: true, only: (*call).speaksForPerson},
	"DELETE /v1/people/{name}/proxy":  {roles: actors, personal: true, only: (*call).speaksForPerson},
	"POST /v1/people/{name}/handover": {roles: actors, personal: true, only: (*call).speaksForPerson},

	"GET /v1/incidents":          {roles: observers},
	"GET /v1/batches":            {roles: observers},
	"GET /v1/batches/{id}":       {roles: observers},
	"POST /v1/runs/batch":        {roles: admins},
	"POST /v1/batches/{id}/stop": {roles: admins},

	"GET /v1/breakers":        {roles: observers},
	"PUT /v1/breakers/{name}": {roles: admins},

	"GET /v1/tokens":         {roles: admins},
	"POST /v1/tokens":        {roles: admins},
	"DELETE /v1/tokens/{id}": {roles: admins},
}

func (rule *access) check(ctx context.Context, c *call) error {
	switch role := c.token.Role; {
	case !slices.Contains(rule.roles, role):
		return refuse(http.StatusForbidden, "this call needs one of the roles %v, and the token's is %s", rule.roles, role)
	case rule.personal && c.person == "" && role != flow.RoleAdmin:
		return refuse(http.StatusForbidden, "this is a person's call: say for whom the token acts, with %s", actorHeader)
	case rule.only != nil:
		return rule.only(c, ctx)
	default:
		return nil
	}
}

// sees gives absent for a run that does not involve an approver, and for one that
// does not exist, so that the two cannot be told apart.
func (c *call) sees(ctx context.Context, run string, absent error) error {
	involved, err := c.involvedIn(ctx, run)
	if errors.Is(err, flow.ErrNotFound) || err == nil && !involved {
		return absent
	}
	return err
}

func (c *call) involvedIn(ctx context.Context, run string) (bool, error) {
	principals, err := c.engine.Store.Auth.Principals(ctx, c.person)
	if err != nil {
		return false, err
	}
	state, err := c.engine.Store.Runs.Read(ctx, run)
	if err != nil {
		return false, err
	}
	return state.Involves(step.Who{Actor: c.actor(), Principals: principals})
}

func (c *call) seesRun(ctx context.Context, id string) error {
	if !c.isApprover() || id == "" {
		return nil
	}
	return c.sees(ctx, id, fmt.Errorf("run %.200q %w", id, flow.ErrNotFound))
}

func (c *call) seesApproval(ctx context.Context, id string) error {
	if !c.isApprover() {
		return nil
	}
	run, _, err := step.SplitApprovalID(id)
	if err != nil {
		return err
	}
	return c.sees(ctx, run, step.NoApproval(id))
}

func (c *call) seesRunInPath(ctx context.Context) error {
	return c.seesRun(ctx, c.request.PathValue("id"))
}

func (c *call) seesApprovalInPath(ctx context.Context) error {
	return c.seesApproval(ctx, c.request.PathValue("id"))
}

func (c *call) seesPerson(ctx context.Context) error {
	if !c.isApprover() {
		return nil
	}
	return c.speaksForPerson(ctx)
}

func (c *call) speaksForPerson(context.Context) error {
	name, err := wire.Person("name", c.request.PathValue("name"))
	if actor := c.actor(); err == nil && !actor.Admin && actor.Name != name {
		return refuse(http.StatusForbidden, "%q cannot do this for %q: only that person or an admin can", actor.Name, name)
	}
	return err
}
