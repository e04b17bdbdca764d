package api_test

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/tasks"
)

// Each value of these workflows that someone may not read is a word that starts with X_.
var marked = regexp.MustCompile(`X_[A-Z]+`)

func wantMarks(t *testing.T, what, text string, want ...string) {
	t.Helper()
	got := slices.Compact(slices.Sorted(slices.Values(marked.FindAllString(text, -1))))
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("%s shows %q, want %q", what, got, want)
	}
}

// readAll joins all that the API tells a caller of a run.
func (s *stack) readAll(c apitest.Caller, run string) (text string) {
	paths := []string{
		"/v1/runs/" + run, "/v1/runs/" + run + "/events", "/v1/runs/" + run + "/audit.csv", "/v1/runs",
		"/v1/approvals", "/v1/approvals?box=decided", "/v1/approvals?box=copied", "/v1/approvals?run=" + run,
	}
	history := apitest.Read[flow.Page[flow.Event]](s.Get("/v1/runs/"+run+"/events"), http.StatusOK).Items
	for _, e := range history {
		switch e.Type {
		case flow.ApprovalRequested:
			paths = append(paths, "/v1/approvals/"+e.ID)
		case flow.RunEnded:
			text += c.With("Accept", "text/event-stream").Get("/v1/runs/"+run+"/events").Want(http.StatusOK, "run.ended").Body
		}
	}
	for _, path := range paths {
		text += c.Get(path).Want(http.StatusOK).Body
	}
	return text
}

// waitFor returns what a run waits for, once that is a node.
func (s *stack) waitFor(run string, kind flow.WaitKind, node string) (wait flow.Wait) {
	redistest.Eventually(s.t, "the run to wait at "+node, func() bool {
		for _, wait = range apitest.Read[flow.Run](s.Get("/v1/runs/"+run), http.StatusOK).WaitingOn {
			if wait.Kind == kind && wait.Node == node {
				return true
			}
		}
		return false
	})
	return wait
}

func (s *stack) approve(c apitest.Caller, run, node, body string) string {
	return c.Post("/v1/approvals/"+s.waitFor(run, flow.WaitApproval, node).ID+"/approve", body).Want(http.StatusOK).Body
}

const raise = `name: raise
start: look_up
nodes:
  look_up: {type: action, action: echo, with: {pay: X_SALARY}, set: {salary: "${result.pay}", employee: X_RECORD}, next: each}
  each: {type: parallel, each: "${[salary]}", as: item, branch: note, merge: join}
  note: {type: action, action: echo, with: {item: "${item}"}, set: {noted: "${result.item}"}, next: join}
  join: {type: merge, collect: {notes: "${noted}"}, next: boss}
  boss:
    type: approval
    assignees: ["user:boss", "group:staff"]
    cc: ["user:intern"]
    title: "${'X_TITLE'}"
    with: {reason: X_WITH}
    form: {type: object, properties: {grade: {type: string}}}
    next: hr
  hr: {type: approval, assignees: ["user:hana"], title: Check the grade, with: {grade: X_HR}, next: papers}
  papers: {type: signal, signal: papers, next: book}
  book: {type: action, action: leak, retry: {attempts: 1}, next: done}
  done: {type: end, output: {letter: X_OUTPUT}, message: "now ${salary}"}
`

func TestPeopleReadOnlyWhatIsMeantForThem(t *testing.T) {
	s := newStack(t, tasks.Define[struct{}, int]("leak").Handle(func(ctx context.Context, _ struct{}) (int, error) {
		return 0, errors.Join(tasks.Emit(ctx, "X_EMITTED"), tasks.Progress(ctx, "X_PROGRESS"), errors.New("X_ERROR"))
	}))
	s.Put("/v1/workflows/raise", raise).Want(http.StatusOK)
	bob, boss := s.token("bob", flow.RoleApprover, "staff").Caller, s.token("boss", flow.RoleApprover).Caller
	intern, hana := s.token("intern", flow.RoleApprover).Caller, s.token("hana", flow.RoleApprover).Caller
	const start = `{"workflow": "raise", "id": "r", "input": {"employee": "X_INPUT"}}`
	wantMarks(t, "the start", bob.Post("/v1/runs?wait=1m", start).Want(http.StatusCreated).Body, "X_INPUT")
	s.waitFor("r", flow.WaitApproval, "boss")
	live := make(chan string, 1)
	go func() { live <- intern.With("Accept", "text/event-stream").Get("/v1/runs/r/events").Body }()

	s.approve(boss, "r", "boss", `{"comment": "X_COMMENT", "data": {"grade": "X_FORM"}}`)
	s.approve(hana, "r", "hr", "")
	s.With("Idempotency-Key", "X_KEY").Post("/v1/runs/r/signals/papers", `"X_SIGNAL"`).Want(http.StatusAccepted)
	s.waitFor("r", flow.WaitIncident, "book")
	asked := []string{"X_TITLE", "X_WITH", "X_FORM", "X_COMMENT"}
	check := func(output ...string) {
		t.Helper()
		wantMarks(t, "the requester's", s.readAll(bob, "r")+bob.Post("/v1/runs", start).Want(http.StatusOK).Body, append(output, "X_INPUT", "X_COMMENT")...)
		wantMarks(t, "the approver's", s.readAll(boss, "r"), asked...)
		wantMarks(t, "the copy", s.readAll(intern, "r"), asked...)
		wantMarks(t, "the next approver's", s.readAll(hana, "r"), "X_HR", "X_COMMENT")
	}
	check()
	bob.Get("/v1/runs/r").Want(http.StatusOK, `"status":"blocked"`, `"node":"book","kind":"error"`)

	s.Post("/v1/runs/r/skip", `{"result": "X_SKIPPED"}`).Want(http.StatusOK)
	wantMarks(t, "the live stream", <-live, asked...)
	check("X_OUTPUT")
	bob.Get("/v1/runs/r/events").Want(http.StatusOK, `"title":"boss"`, `"title":"Check the grade"`, `"to":"papers"`, `"actor":"hana","decision":"approve"`)
	s.token("vic", flow.RoleViewer).Get("/v1/runs/r/events").Want(http.StatusOK, "X_SALARY", "X_ERROR", "X_SIGNAL", "X_EMITTED")
}

const bare = `{name: bare, start: a, input: {type: object, properties: {employee: {type: string, maxLength: 7}, why: {type: string}}}, nodes: {
  a: {type: action, action: echo, set: {salary: X_SALARY, employee: X_RECORD}, next: ask},
  ask: {type: approval, assignees: ["user:boss"], cc: ["user:intern"]}}}`

func TestAnApprovalWithNoWithShowsTheInputAsItWasSent(t *testing.T) {
	s := newStack(t)
	s.Put("/v1/workflows/bare", bare).Want(http.StatusOK)
	bob, boss := s.token("bob", flow.RoleApprover).Caller, s.token("boss", flow.RoleApprover).Caller
	first := "/v1/approvals/" + settle(bob, `{"workflow": "bare", "id": "r", "input": {"employee": "X_INPUT", "why": "X_FIRST"}}`).WaitingOn[0].ID
	boss.Get(first).Want(http.StatusOK, `"with":{"employee":"X_INPUT","why":"X_FIRST"}`)
	boss.Get("/v1/runs/r").Want(http.StatusOK, `"vars":{"employee":"X_INPUT","why":"X_FIRST"}`)
	boss.Get("/v1/approvals").Want(http.StatusOK, `"with":{"employee":"X_INPUT","why":"X_FIRST"}`)
	boss.Post(first+"/return", "").Want(http.StatusOK)

	// What the node put in place of the input would break the schema, and show in the error.
	bob.Post("/v1/runs/r/resubmit", `{"input": {"why": "X_SECOND"}}`).Want(http.StatusOK, `"vars":{"employee":"X_INPUT","why":"X_SECOND"}`)
	boss.Get("/v1/approvals/"+s.waitFor("r", flow.WaitApproval, "ask").ID).Want(http.StatusOK, `"with":{"employee":"X_INPUT","why":"X_SECOND"}`)
	boss.Get(first).Want(http.StatusOK, "X_FIRST")
	wantMarks(t, "the decided", boss.Get("/v1/approvals?box=decided").Body, "X_INPUT", "X_FIRST")
	wantMarks(t, "the copied", s.token("intern", flow.RoleApprover).Get("/v1/approvals?box=copied").Body, "X_INPUT", "X_FIRST", "X_SECOND")
	wantMarks(t, "the withdrawal", bob.Post("/v1/runs/r/withdraw", "").Want(http.StatusOK, `"output":null`, "withdrawn by").Body, "X_INPUT", "X_SECOND")
	for _, c := range []apitest.Caller{bob, boss, s.token("intern", flow.RoleApprover).Caller} {
		wantMarks(t, "the run", s.readAll(c, "r"), "X_INPUT", "X_FIRST", "X_SECOND")
	}
}

func TestAResubmissionByAnAdminShowsNoVariable(t *testing.T) {
	s := newStack(t)
	s.Put("/v1/workflows/again", `{name: again, start: a, nodes: {
	  a: {type: action, action: echo, set: {employee: X_RECORD}, next: ask}, ask: {type: approval, assignees: ["user:boss"]}}}`).Want(http.StatusOK)
	bob := s.token("bob", flow.RoleApprover).Caller
	approval := settle(bob, `{"workflow": "again", "id": "r", "input": {"employee": "X_INPUT"}}`).WaitingOn[0].ID
	s.As("boss").Post("/v1/approvals/"+approval+"/return", "").Want(http.StatusOK)
	s.Post("/v1/runs/r/resubmit", "").Want(http.StatusOK, "X_RECORD")
	wantMarks(t, "the run", s.readAll(bob, "r"), "X_INPUT")
	bob.Get("/v1/runs/r").Want(http.StatusOK, `"vars":{"employee":"X_INPUT"}`)
}

func TestAResubmittedValueIsShownThoughANodeOnceSetIt(t *testing.T) {
	s := newStack(t)
	s.Put("/v1/workflows/capped", `{name: capped, start: a, nodes: {
	  a: {type: action, action: echo, set: {amount: 500}, next: ask}, ask: {type: approval, assignees: ["user:boss"]}}}`).Want(http.StatusOK)
	bob, boss := s.token("bob", flow.RoleApprover).Caller, s.token("boss", flow.RoleApprover).Caller
	approval := settle(bob, `{"workflow": "capped", "id": "r", "input": {"amount": 900}}`).WaitingOn[0].ID
	boss.Post("/v1/approvals/"+approval+"/return", `{"comment": "ask for 500"}`).Want(http.StatusOK)
	bob.Post("/v1/runs/r/resubmit", `{"input": {"amount": 500}}`).Want(http.StatusOK, `"vars":{"amount":500}`)
	boss.Get("/v1/approvals/"+s.waitFor("r", flow.WaitApproval, "ask").ID).Want(http.StatusOK, `"with":{"amount":500}`)
}

func TestARefusedResubmissionOfAChildQuotesNoVariable(t *testing.T) {
	s := newStack(t)
	s.Put("/v1/workflows/inner", `{name: inner, start: a, input: {type: object, properties: {grade: {type: string, pattern: "^[a-c]$"}}}, nodes: {
	  a: {type: action, action: echo, set: {grade: X_RECORD}, next: ask}, ask: {type: approval, assignees: ["user:boss"]}}}`).Want(http.StatusOK)
	s.Put("/v1/workflows/outer", `{name: outer, start: a, nodes: {a: {type: workflow, workflow: inner, with: {grade: b}}}}`).Want(http.StatusOK)
	child := settle(s.As("bob"), `{"workflow": "outer", "id": "r"}`).WaitingOn[0].ID
	s.As("boss").Post("/v1/approvals/"+s.waitFor(child, flow.WaitApproval, "ask").ID+"/return", "").Want(http.StatusOK)
	s.Post("/v1/runs/"+child+"/resubmit", "").Want(http.StatusUnprocessableEntity, "X_RECORD")
	wantMarks(t, "the refusal", s.token("bob", flow.RoleApprover).Post("/v1/runs/"+child+"/resubmit", "").Want(http.StatusUnprocessableEntity).Body)
}

// A key starts with the run's nonce, against which a guess at the input can be checked.
func TestPeopleReadNoIdempotencyKey(t *testing.T) {
	s := newStack(t)
	s.Put("/v1/workflows/undone", `{name: undone, start: a, nodes: {
	  a: {type: action, action: echo, compensate: {action: echo}, next: ask}, ask: {type: approval, assignees: ["user:boss"], with: {}}}}`).Want(http.StatusOK)
	settle(s.As("bob"), `{"workflow": "undone", "id": "r"}`)
	all := s.Get("/v1/runs/r/events")
	nonce := apitest.Read[flow.Page[flow.Event]](all, http.StatusOK).Items[0].Run.Nonce
	all.Want(http.StatusOK, nonce+"/a/")
	if strings.Contains(s.readAll(s.token("boss", flow.RoleApprover).Caller, "r"), nonce) {
		t.Error("the approver reads the run's nonce")
	}
}

func TestARequesterReadsNothingOfAChildsInput(t *testing.T) {
	s := newStack(t)
	s.Put("/v1/workflows/inner", `{name: inner, start: ask, nodes: {
	  ask: {type: approval, assignees: ["user:boss"], next: done}, done: {type: end, output: {pay: "${pay}"}}}}`).Want(http.StatusOK)
	s.Put("/v1/workflows/outer", `{name: outer, start: a, nodes: {a: {type: workflow, workflow: inner, with: {pay: X_SALARY}}}}`).Want(http.StatusOK)
	child := settle(s.As("bob"), `{"workflow": "outer", "id": "r"}`).WaitingOn[0].ID
	wantMarks(t, "the child's approval", s.approve(s.token("boss", flow.RoleApprover).Caller, child, "ask", ""), "X_SALARY")
	s.Get("/v1/runs/r?wait=1m").Want(http.StatusOK)
	s.Post("/v1/runs/"+child+"/fork", `{"superstep": 0, "id": "fork"}`).Want(http.StatusCreated)
	s.Post("/v1/runs/fork/fork", `{"superstep": 0, "id": "again"}`).Want(http.StatusCreated)
	bob := s.token("bob", flow.RoleApprover).Caller
	for _, run := range []string{"r", child, "fork", "again"} {
		wantMarks(t, run, s.readAll(bob, run))
	}
}

func TestAForkShowsTheInputThatItRunsOn(t *testing.T) {
	s := newStack(t)
	s.ask(s.As("bob"), "r")
	s.Post("/v1/runs/r/fork", `{"superstep": 0, "id": "fork", "vars": {"salary": 95, "note": "X_NOTE"}}`).Want(http.StatusCreated)
	approval := "/v1/approvals/" + s.waitFor("fork", flow.WaitApproval, "ask").ID
	s.token("max", flow.RoleApprover, "managers").Get(approval).Want(http.StatusOK, `"with":{"salary":95}`)
	s.token("bob", flow.RoleApprover).Get("/v1/runs/fork").Want(http.StatusOK, `"vars":{"salary":95}`)
}
