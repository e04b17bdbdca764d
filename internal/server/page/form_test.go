package page

import (
	"encoding/json"
	"net/url"
	"testing"
)

func TestFormGivesData(t *testing.T) {
	const optional = `{"properties":{"n":{"type":"integer","default":5},"s":{"type":"string"}}}`
	for _, c := range []struct{ schema, posted, want string }{
		{"", "decision=approve&data=1", ""},
		{optional, "decision=approve", `{}`},
		{optional, "decision=approve&data.n=5&data.s=%FF&data.other=1", "{\"n\":5,\"s\":\"\uFFFD\"}"},
		{optional, "decision=reject&data.n=5", ""},
		{optional, "decision=reject&data.n=6", `{"n":6}`},
		{`{"properties":{"a":true},"required":["a"]}`, "decision=approve", ""},
		{`{"properties":{"a":true},"required":["b"]}`, `decision=approve&data={"b":1.50}`, `{"b":1.50}`},
		{`{"type":"array"}`, "decision=approve&data=[1]", `[1]`},
		{`true`, "decision=approve", ""},
	} {
		values, _ := url.ParseQuery(c.posted)
		_, d, err := NewForm([]byte(c.schema)).Submit(values)
		if data, _ := d.Data.(json.RawMessage); err != nil || string(data) != c.want {
			t.Errorf("%s with %s: got %s, want %s: %v", c.schema, c.posted, data, c.want, err)
		}
	}
}
