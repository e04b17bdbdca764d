package inproc

import (
	"reflect"
	"testing"
	"time"

	"github.com/stride/stride/flow"
)

// A field that is added to flow.Event must be added to isPlain.
func TestHistoryKeepsEveryFieldOfAnEvent(t *testing.T) {
	for field := range reflect.TypeFor[flow.Event]().Fields() {
		want := flow.Event{Seq: 1, At: time.UnixMilli(5).UTC()}
		switch value := reflect.ValueOf(&want).Elem().FieldByIndex(field.Index); {
		case !value.IsZero():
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
		var h history
		if h.add([]flow.Event{want}); !reflect.DeepEqual(h.event(1), want) {
			t.Errorf("%s is lost", field.Name)
		}
	}
}
