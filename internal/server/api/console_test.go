package api_test

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/scheduler"
	"github.com/stride/stride/tasks"
)

func TestDraftsLeaveNoTrace(t *testing.T) {
	s := newStack(t, tasks.Define[struct{}, int]("pay").Handle(func(context.Context, struct{}) (int, error) {
		t.Error("a trial made a call")
		return 0, nil
	}))
	const draft = "name: draft\nstart: a\nnodes:\n  a: {type: action, action: pay, next: b}\n"
	s.Post("/v1/drafts/validate", draft).Want(http.StatusOK, `{"problems":[{"line":4,"column":40,"node":"a","message":`)
	if p := refused(t, s.Post("/v1/drafts/try", fmt.Sprintf(`{"source": %q}`, draft)), http.StatusUnprocessableEntity, `"b"`); len(p.Errors) != 1 {
		t.Errorf("the errors are %v", p.Errors)
	}
	const whole = draft + "  b: {type: end}\n"
	s.Post("/v1/drafts/validate", whole).Want(http.StatusOK, `"problems":[],"name":"draft","definition":{`)
	s.Post("/v1/drafts/try", fmt.Sprintf(`{"source": %q, "input": {"n": 9007199254740993}}`, whole)).
		Want(http.StatusOK, `"status":"completed"`, `"output":{"n":9007199254740993}`, `"route":[{"node":"a","superstep":1,"to":"b"},{"node":"b"`)
	refused(t, s.Post("/v1/drafts/try", fmt.Sprintf(`{"source": %q}`, expense)), http.StatusUnprocessableEntity, "amount")
	s.Get("/v1/workflows/draft").Want(http.StatusNotFound)
	s.Get("/v1/runs").Want(http.StatusOK, `"items":[]`)
}

func TestVersionsAndForms(t *testing.T) {
	s := newStack(t)
	for _, after := range []string{"2h", "3h", "2h"} {
		s.Put("/v1/workflows/nap", strings.Replace(nap, "1h", after, 1)).Want(http.StatusOK)
	}
	s.Get("/v1/workflows/nap/versions?limit=2").Want(http.StatusOK, `"version":3,"current":false},{"name":"nap","version":2,"current":true}],"next":"1"`)
	s.Get("/v1/workflows/nap/versions?cursor=1").Want(http.StatusOK, `{"items":[{"name":"nap","version":1,"current":false}],"next":""}`)
	refused(t, s.Get("/v1/workflows/nap/versions?cursor=4"), http.StatusUnprocessableEntity, "cursor")
	s.Get("/v1/workflows/none/versions").Want(http.StatusNotFound)

	s.Get("/v1/forms").Want(http.StatusOK, `{"name":"nap","version":2,"input":null}`)
	s.token("ann", flow.RoleApprover).Get("/v1/forms").Want(http.StatusOK, `{"items":[{"name":"expense","version":1,"input":{`, `}}}}],"next":""}`)
}

func TestAuditTrailKeepsFormulasText(t *testing.T) {
	s := newStack(t)
	comments := map[string]string{
		`=SUM(A1)`: `'=SUM(A1)`, "\t+1": "'\t+1", `@x`: `'@x`, `-2`: `'-2`, `fine;=1`: `fine;'=1`, "ok\n=1+1;": "ok\n'=1+1;", "a, \"b\"\n1+1": "a, \"b\"\n1+1",
	}
	for comment, want := range comments {
		run := settle(s.Caller, `{"workflow": "expense", "input": {"amount": 9007199254740993}}`)
		s.As("=max", "managers").Post("/v1/approvals/"+s.onlyApproval(run.ID)+"/reject", fmt.Sprintf(`{"comment": %q}`, comment)).Want(http.StatusOK)
		rows := s.auditTrail(run.ID)
		decided := rows[slices.IndexFunc(rows, func(row []string) bool { return row[3] == string(flow.ApprovalDecided) })]
		if !slices.Equal(decided[5:8], []string{"'=max", "reject", want}) || !strings.Contains(rows[1][8], `"amount":9007199254740993`) {
			t.Errorf("%q gives the rows %q", comment, rows)
		}
	}
}

func (s *stack) auditTrail(run string) [][]string {
	reply := s.Get("/v1/runs/" + run + "/audit.csv").Want(http.StatusOK)
	if !strings.HasPrefix(reply.Header.Get("Content-Disposition"), "attachment") {
		s.t.Errorf("the headers are %v", reply.Header)
	}
	return stridetest.Must(csv.NewReader(strings.NewReader(reply.Body)).ReadAll())(s.t)
}

func TestAuditTrailIsWhole(t *testing.T) {
	s := newStack(t)
	s.Put("/v1/workflows/wide", `{name: wide, start: a, nodes: {a: {type: parallel, each: "${all}", as: x, branch: b, merge: c},
  b: {type: action, action: echo}, c: {type: merge}}}`).Want(http.StatusOK)
	run := settle(s.Caller, fmt.Sprintf(`{"workflow": "wide", "input": {"all": %s}}`, stridetest.Must(json.Marshal(make([]int, 260)))(t)))
	if rows := s.auditTrail(run.ID); run.Seq <= 1000 || len(rows) != 1+run.Seq || rows[run.Seq][3] != string(flow.RunEnded) {
		t.Errorf("%d events give %d rows", run.Seq, len(rows))
	}
}

func TestTraceLeadsToJaeger(t *testing.T) {
	t.Parallel()
	s := startSchedulerOn(t, redistest.Start(t), scheduler.Config{AdminToken: apitest.Token, Console: scheduler.Console{JaegerURL: "https://jaeger.example.com/ui/"}})
	s.Put("/v1/workflows/nap", nap).Want(http.StatusOK)
	const id = "4bf92f3577b34da6a3ce929d0e0e4736"
	for flags, want := range map[string]string{"01": `{"trace_id":"` + id + `","url":"https://jaeger.example.com/ui/trace/` + id + `"}`, "00": `{"trace_id":""}`} {
		s.With("Traceparent", "00-"+id+"-00f067aa0ba902b7-"+flags).Post("/v1/runs", `{"workflow": "nap", "id": "`+flags+`"}`).Want(http.StatusCreated)
		s.Get("/v1/runs/"+flags+"/trace").Want(http.StatusOK, want)
	}
}

func TestOperationsFollowTheRuns(t *testing.T) {
	s := newStack(t)
	s.Put("/v1/workflows/slow", `{name: slow, start: a, nodes: {a: {type: action, action: echo, next: b}, b: {type: timer, after: 30ms}}}`).Want(http.StatusOK)
	s.Put("/v1/workflows/lost", `{name: lost, start: a, nodes: {a: {type: action, action: echo, queue: lost}}}`).Want(http.StatusOK)
	for range 3 {
		settle(s.Caller, `{"workflow": "slow"}`)
	}
	s.Post("/v1/runs", `{"workflow": "lost"}`).Want(http.StatusCreated)
	s.ask(s.Caller, "open")
	s.As("max", "managers").Post("/v1/approvals/"+s.ask(s.Caller, "rejected")+"/reject", "").Want(http.StatusOK)

	timing := apitest.Read[flow.Timing](s.Get("/v1/workflows/slow/timing"), http.StatusOK)
	timer := timing.Items[slices.IndexFunc(timing.Items, func(n flow.NodeTiming) bool { return n.Node == "b" })]
	if timing.Runs != 3 || len(timing.Items) != 2 || timer.Type != "timer" || timer.Count != 3 || timer.P50Seconds < 0.029 || timer.TotalSeconds <= timer.P95Seconds {
		t.Errorf("the timing is %+v", timing)
	}
	s.Get("/v1/processes").Want(http.StatusOK, `"role":"scheduler"`, `"queues":["default"],"actions":["echo","http","later",`)
	queues := apitest.Read[flow.Page[flow.Queue]](s.Get("/v1/queues"), http.StatusOK).Items
	if len(queues) != 3 || queues[0].Workers != 1 || queues[1].Name != "lost" || queues[1].Pending != 1 || queues[1].Workers != 0 {
		t.Errorf("the queues are %+v", queues)
	}

	redistest.Eventually(t, "the counts to arrive", func() bool {
		var sum flow.Sample
		stats := apitest.Read[flow.Stats](s.Get("/v1/stats"), http.StatusOK)
		for _, sample := range stats.Items {
			sum.Started, sum.Ended, sum.ApprovalsDecided = sum.Started+sample.Started, sum.Ended+sample.Ended, sum.ApprovalsDecided+sample.ApprovalsDecided
		}
		last := stats.Items[len(stats.Items)-1]
		return sum == flow.Sample{Started: 6, Ended: 4, ApprovalsDecided: 1} && last.Pending >= 1 && last.ApprovalsOpen >= 1
	})
	redistest.Eventually(t, "the scheduler to keep a sample", func() bool {
		return slices.ContainsFunc(s.redis.Client().Keys(t.Context(), "*:stats:*").Val(), func(key string) bool {
			return s.redis.Client().HGet(t.Context(), key, "open").Val() == "1" && s.redis.Client().TTL(t.Context(), key).Val() > 0
		})
	})
	for minutes, want := range map[int][2]int{1: {10, 6}, 21: {20, 63}, 360: {180, 120}} {
		if stats := apitest.Read[flow.Stats](s.Get(fmt.Sprint("/v1/stats?minutes=", minutes)), http.StatusOK); [2]int{stats.StepSeconds, len(stats.Items)} != want {
			t.Errorf("%d minutes are %d steps of %d s", minutes, len(stats.Items), stats.StepSeconds)
		}
	}
	s.Get("/v1/stats?minutes=361").Want(http.StatusUnprocessableEntity)
}
