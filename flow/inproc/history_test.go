package inproc

import (
	"reflect"
	"testing"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
)

// A field that is added to flow.Event must be added to hasRareFields.
func TestHistoryKeepsEveryFieldOfAnEvent(t *testing.T) {
	var graphs []*graph.Graph
	for _, definition := range []string{"{name: with-x, start: a, nodes: {a: {type: condition, next: x}, x: {type: end}}}", "{name: without-x, start: a, nodes: {a: {type: end}}}"} {
		w, err := flow.Parse([]byte(definition))
		if err != nil {
			t.Fatal(err)
		}
		graphs = append(graphs, graph.Of(w))
	}
	for field := range reflect.TypeFor[flow.Event]().Fields() {
		want := flow.Event{Seq: 1, At: time.UnixMilli(5).UTC(), Type: flow.NodeStarted}
		switch value := reflect.ValueOf(&want).Elem().FieldByIndex(field.Index); {
		case field.Name == "Seq", field.Name == "At":
		case value.Kind() == reflect.String:
			value.SetString("x")
		case value.Kind() == reflect.Bool:
			value.SetBool(true)
		case value.Kind() == reflect.Pointer:
			value.Set(reflect.New(field.Type.Elem()))
		case value.Kind() == reflect.Map:
			value.Set(reflect.MakeMap(field.Type))
		case value.Kind() == reflect.Slice:
			value.Set(reflect.MakeSlice(field.Type, 1, 1))
		default:
			value.SetInt(7)
		}
		for _, g := range graphs {
			var h history
			if h.add(g, []flow.Event{want}); !reflect.DeepEqual(h.event(1), want) {
				t.Errorf("%s is lost in %s", field.Name, g.Name)
			}
		}
	}
}
