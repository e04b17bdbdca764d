package api_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/stride/stride/tasks"
)

func TestPauseStepResumeAndFork(t *testing.T) {
	s := newStack(t)
	s.Put("/v1/workflows/count", `{name: count, start: a, nodes: {
  a: {type: action, action: echo, set: {n: "${n + 1}"}, next: [{when: n < 4, to: a}, {to: z}]}, z: {type: end}}}`).Want(http.StatusOK)
	s.Post("/v1/runs?wait=1m", `{"workflow": "count", "id": "a", "input": {"n": 0}, "paused": true}`).Want(http.StatusCreated, `"status":"paused"`, `{"n":0}`)
	s.Post("/v1/runs/a/step?wait=1m", "").Want(http.StatusOK, `"status":"paused"`, `{"n":1}`)
	s.As("ops").Post("/v1/runs/a/step?wait=1m", "{}").Want(http.StatusOK, `"status":"paused"`, `{"n":2}`)
	s.Post("/v1/runs/a/resume", "").Want(http.StatusOK)
	s.Get("/v1/runs/a?wait=1m").Want(http.StatusOK, `"output":{"n":4}`)
	s.Get("/v1/runs/a/events").Want(http.StatusOK, `"type":"run.stepped","actor":"ops"`)
	for _, verb := range []string{"pause", "step", "resume"} {
		refused(t, s.Post("/v1/runs/a/"+verb, ""), http.StatusConflict, "ended")
	}

	const fork = `{"superstep": 2, "id": "b", "paused": true}`
	s.Post("/v1/runs/a/fork", fork).Want(http.StatusCreated, `"id":"b"`, `"fork_of":"a"`, `"status":"paused"`, `{"n":2}`)
	s.Post("/v1/runs/a/fork", fork).Want(http.StatusOK, `"id":"b"`)
	refused(t, s.Post("/v1/runs/a/fork", `{"superstep": 1, "id": "b"}`), http.StatusConflict, "not this fork")
	refused(t, s.Post("/v1/runs/a/fork", `{"superstep": 99}`), http.StatusUnprocessableEntity, "99")
	s.Post("/v1/runs/a/fork", `{"superstep": 1, "id": "c", "vars": {"n": 10}}`).Want(http.StatusCreated)
	s.Get("/v1/runs/c?wait=1m").Want(http.StatusOK, `"output":{"n":11}`)

	settle(s.Caller, `{"workflow": "parcel", "id": "d"}`)
	refused(t, s.Post("/v1/runs/d/step", ""), http.StatusConflict, "not paused")
	s.Post("/v1/runs/d/pause", "").Want(http.StatusOK, `"status":"paused"`)
}

func TestStepWaitsForItsCallsBesideAnApproval(t *testing.T) {
	s := newStack(t, tasks.Define[struct{}, int]("slow").Handle(func(context.Context, struct{}) (int, error) {
		time.Sleep(200 * time.Millisecond)
		return 7, nil
	}))
	s.Put("/v1/workflows/both", `{name: both, start: split, nodes: {
  split: {type: parallel, branches: [ask, work], merge: join},
  ask: {type: approval, assignees: ["user:alice"]},
  work: {type: action, action: slow, next: more},
  more: {type: action, action: echo},
  join: {type: merge}}}`).Want(http.StatusOK)
	s.Post("/v1/runs", `{"workflow": "both", "id": "a", "paused": true}`).Want(http.StatusCreated)
	s.Post("/v1/runs/a/step?wait=1m", "").Want(http.StatusOK)
	s.Post("/v1/runs/a/step?wait=1m", "").Want(http.StatusOK, `"kind":"approval"`, `"kind":"resume","node":"more"`)
}

func TestSignalWithAKeyCountsOnce(t *testing.T) {
	s := newStack(t)
	settle(s.Caller, `{"workflow": "parcel", "id": "a"}`)
	keyed := s.With("Idempotency-Key", "k")
	for range 2 {
		keyed.Post("/v1/runs/a/signals/parcel", `{"kg": 1.50}`).Want(http.StatusAccepted, `{"run":"a","signal":"parcel"}`)
	}
	refused(t, s.Post("/v1/runs/a/signals/letter", ""), http.StatusNotFound, "letter")
	s.Post("/v1/runs/a/signals/parcel", "").Want(http.StatusAccepted)
	s.Get("/v1/runs/a?wait=1m").Want(http.StatusOK, `"output":{"first":{"kg":1.50},"second":null}`)
	keyed.Post("/v1/runs/a/signals/parcel", `{"kg": 1.50}`).Want(http.StatusAccepted)
	refused(t, s.Post("/v1/runs/a/signals/parcel", "1"), http.StatusConflict, "ended")
}
