package flow_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
)

type sealed struct{ Seal int }

type everything struct {
	invoice
	sealed
	Count  uint8               `json:"count"`
	Quoted *int                `json:"quoted,string"`
	Price  json.Number         `json:"price,omitzero"`
	Ratio  float64             `json:"ratio,omitzero"`
	Bytes  []byte              `json:"bytes"`
	Pair   [2]bool             `json:"pair"`
	ByID   map[int]*time.Time  `json:"by_id"`
	Since  struct{ time.Time } `json:"since"`
	Parts  []everything        `json:"parts"`
}

func applyInput[T any](t *testing.T, input any) error {
	t.Helper()
	w, err := flow.New("w").Input(flow.SchemaOf[T]()).Node("done", flow.End{}).Build()
	if err != nil {
		t.Fatal(err)
	}
	encoded, err := json.Marshal(input)
	if err != nil {
		t.Fatal(err)
	}
	_, err = graph.Of(w).Input.Apply(encoded)
	return err
}

func TestSchemaOfAcceptsTheTypesValues(t *testing.T) {
	full := everything{
		invoice: invoice{Audit: &Audit{By: "ann"}, ID: "1", Lines: []line{{"a"}}, ByName: map[string]line{"a": {}}, First: &line{}, Extra: 1},
		Quoted:  new(1), Price: "1.50", Ratio: 0.5, Bytes: []byte("x"), ByID: map[int]*time.Time{1: {}, 2: nil}, Parts: []everything{{}},
	}
	for _, err := range []error{
		applyInput[everything](t, everything{}),
		applyInput[everything](t, full),
		applyInput[*everything](t, full),
		applyInput[map[string]int](t, map[string]int{"a": 1}),
		applyInput[struct{}](t, struct{}{}),
		applyInput[any](t, full),
	} {
		if err != nil {
			t.Error(err)
		}
	}
}

func TestSchemaOfRefusesOtherValues(t *testing.T) {
	type order struct {
		Cents int    `json:"cents"`
		Lines []line `json:"lines,omitempty"`
	}
	for input, place := range map[string]string{
		`{}`:                                  "cents",
		`{"cents": 1.5}`:                      "/cents",
		`{"cents": 1, "liens": []}`:           "liens",
		`{"cents": 1, "lines": [{"sku": 1}]}`: "/lines/0/sku",
	} {
		if err := applyInput[order](t, json.RawMessage(input)); !strings.Contains(fmt.Sprint(err), place) {
			t.Errorf("%s gave %v, want an error about %s", input, err, place)
		}
	}
	if _, err := flow.New("w").Input(flow.SchemaOf[int]()).Node("done", flow.End{}).Build(); err == nil {
		t.Error("an input that is no object was accepted")
	}
}
