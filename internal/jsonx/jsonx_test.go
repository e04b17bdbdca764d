package jsonx_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/stride/stride/internal/jsonx"
)

type raw = json.RawMessage

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestUncommented(t *testing.T) {
	brackets := strings.Repeat("[", jsonx.MaxDepth+1)
	for _, text := range []string{"[1,] // the end", "/* " + brackets + " */ [1]", "// " + brackets + "\n[1]"} {
		if got, err := jsonx.Clean(jsonx.Uncommented([]byte(text))); string(got) != "[1]" {
			t.Errorf("%.20s: got %s, %v", text, got, err)
		}
	}
	// A parser that recursed this far would overflow the stack, which ends the process.
	for _, text := range []string{"a: [1,] // YAML", `/* " */` + strings.Repeat("[", 1<<20)} {
		if got := jsonx.Uncommented([]byte(text)); string(got) != text {
			t.Errorf("%.20s: got %.20s", text, got)
		}
	}
}

func TestCleanKeepsWhatWasSent(t *testing.T) {
	for in, want := range map[string]string{
		"\uFEFF{\r\n \"b\": 5000.00,\r\n \"a\": [1E+2, -0]\r\n}\r\n": `{"b":5000.00,"a":[1E+2,-0]}`,
		` "<\u00e9 \" 1e999 [" `:                                     `"<\u00e9 \" 1e999 ["`,
		`9223372036854775809`:                                        `9223372036854775809`,
		`[1e400, 1e-400, true]`:                                      `[1e400,1e-400,true]`,
		nested(200):                                                  nested(200),
	} {
		if got, err := jsonx.Clean([]byte(in)); err != nil || string(got) != want {
			t.Errorf("Clean(%q) = %s, %v; want %s", in, got, err, want)
		}
	}
}

func TestCleanNamesThePlaceAndTheCause(t *testing.T) {
	for in, want := range map[string]string{
		``:                          `line 1, column 1: unexpected end of input`,
		`{"a":`:                     `unexpected end of input`,
		"{\"a\":1,\n\"\\u0061\":2}": `line 2, column 1, in "/a": duplicate key`,
		"{\"a\":\"\xff\"}":          `in "/a": invalid UTF-8`,
		`{} {}`:                     `column 4: invalid character '{' after top-level value`,
		`{"a":[0,1e401]}`:           `column 9, in "/a/1": number has an exponent beyond ±400`,
		`1e-99999999999999999999`:   `exponent beyond`,
		"{\"a\": 1,\r\n}":           `line 1, column 8: trailing comma`,
		`{"a": [1, 2, ]}`:           `column 12, in "/a/2": trailing comma`,
		"{\n  // why\n  \"a\": 1}":  `line 2, column 3: comment`,
		`{"a": 1 /* why */}`:        `column 9: comment`,
		"{} # why":                  `column 4: comment`,
		`{'a': 1}`:                  `column 2: single quote`,
		`'{"a": 1}'`:                `column 1: single quote`,
		`{"é": “b”}`:                `column 7, in "/é": curly quote`,
		"{\"a\":\u00a01}":           `column 6, in "/a": no-break space`,
		`["it\'s"]`:                 `invalid escape sequence`,
		`[x,1e401]`:                 `invalid character 'x'`,
		strings.Repeat("9", 101):    `longer than 100 characters`,
		nested(201):                 `nested more than 200 levels deep`,
		nested(1 << 20):             `nested more than 200 levels deep`,
	} {
		if _, err := jsonx.Clean([]byte(in)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Clean(%.40q): got %v, want %s", in, err, want)
		}
	}
}

func TestEncodeAndDecode(t *testing.T) {
	got, err := jsonx.Encode(map[string]any{"id": int64(math.MaxInt64), "html": "<b>", "raw": raw(`[ 1.50 ]`)})
	if want := `{"html":"<b>","id":9223372036854775807,"raw":[1.50]}`; err != nil || string(got) != want {
		t.Fatalf("got %s, %v; want %s", got, err, want)
	}
	var back map[string]any
	if err := jsonx.Decode(got, &back); err != nil || back["id"] != json.Number("9223372036854775807") {
		t.Errorf("got %v, %v", back, err)
	}
	for _, bad := range []any{math.NaN(), make(chan int), raw(`{"a":1,"a":2}`)} {
		if got, err := jsonx.Encode(bad); err == nil {
			t.Errorf("Encode(%v) = %s, want an error", bad, got)
		}
	}
}

func TestSplitAndJoin(t *testing.T) {
	members, err := jsonx.Members(raw(`{"b":[1.0,null,"]"],"\u0061":null}`))
	if got := jsonx.Object(members); err != nil || string(got) != `{"a":null,"b":[1.0,null,"]"]}` {
		t.Errorf("got %s, %v", got, err)
	}
	items, err := jsonx.Items(members["b"])
	if got := jsonx.Array(append(items, nil)); err != nil || string(got) != `[1.0,null,"]",null]` {
		t.Errorf("got %s, %v", got, err)
	}
	if got := string(jsonx.Object(nil)) + string(jsonx.Array(nil)); got != "{}[]" {
		t.Errorf("got %s", got)
	}
	for _, other := range []string{``, `null`, `1`, `"x"`, `{]`, `[}`, `{}1`} {
		_, errMembers := jsonx.Members(raw(other))
		_, errItems := jsonx.Items(raw(other))
		if errMembers == nil || errItems == nil {
			t.Errorf("%s: got %v and %v, want errors", other, errMembers, errItems)
		}
	}
}

func TestTextAndKind(t *testing.T) {
	if got := jsonx.String("<\"\n\xff"); string(got) != "\"<\\\"\\n\uFFFD\"" {
		t.Errorf("got %s", got)
	}
	for _, c := range [][3]string{
		{`"\u91d1\n"`, "金\n", "string"},
		{`-1.50`, `-1.50`, "number"},
		{`{"a":"b"}`, `{"a":"b"}`, "object"},
		{`[]`, `[]`, "list"},
		{`false`, `false`, "boolean"},
		{`null`, `null`, "null"},
	} {
		if text, kind := jsonx.Text(raw(c[0])), jsonx.Kind(raw(c[0])); text != c[1] || kind != c[2] {
			t.Errorf("%s: got %q, %s", c[0], text, kind)
		}
	}
}

func TestEqual(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{`5000`, `5000.00`}: true,
		{`5e3`, `5000`}:     true,
		{`-0`, `0.0`}:       true,
		{`{"a":[1,{"x":"é","y":2}],"b":1}`, `{"b":1.0,"\u0061":[1,{"y":2,"x":"\u00e9"}]}`}: true,
		{`9007199254740993`, `9007199254740992`}:                                           false,
		{`["1"]`, `[1]`}:                                                                   false,
		{`"1.0"`, `"1"`}:                                                                   false,
		{`[1,2]`, `[2,1]`}:                                                                 false,
		{`[1]`, `[1,1]`}:                                                                   false,
		{`true`, `false`}:                                                                  false,
		{`{"a":null}`, `{"b":null}`}:                                                       false,
		{``, `null`}:                                                                       false,
	} {
		if a, b := raw(pair[0]), raw(pair[1]); jsonx.Equal(a, b) != want || jsonx.Equal(b, a) != want {
			t.Errorf("Equal(%s, %s) is not %t", a, b, want)
		}
	}
}

func TestSorted(t *testing.T) {
	got := jsonx.Sorted(raw(`{"b":[{"z":-0,"y":1.50}],"\u0061":"\u003c\/"}`))
	if want := `{"a":"</","b":[{"y":1.50,"z":-0}]}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestStoredStructsRoundTrip(t *testing.T) {
	type record struct {
		Name string         `json:"name"`
		Vars map[string]raw `json:"vars"`
	}
	in := record{Name: "<a>", Vars: map[string]raw{"z": raw(`1.50`), "a": raw(`null`)}}
	data, err := jsonx.Marshal(in)
	if want := `{"name":"<a>","vars":{"a":null,"z":1.50}}`; err != nil || string(data) != want {
		t.Fatalf("got %s, %v; want %s", data, err, want)
	}
	var out record
	if err := jsonx.Unmarshal(data, &out); err != nil || !reflect.DeepEqual(in, out) {
		t.Errorf("got %+v, %v", out, err)
	}
}

const order = `{"amount": 5000.00, "customer": {"id": 42, "name": "Ada"}, "tags": ["a", "b"]}`

func FuzzClean(f *testing.F) {
	for _, seed := range []string{order, `{}`, `{"\":,\\":"}\\","":[{}]}`, `[1e401]`, `{"a":1,"a":2}`, `"\ud800"`, nested(201)} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		clean, err := jsonx.Clean(data)
		if err != nil {
			return
		}
		var want bytes.Buffer
		if err := json.Compact(&want, bytes.TrimPrefix(data, []byte("\uFEFF"))); err != nil || want.String() != string(clean) {
			t.Fatalf("got %s; encoding/json gives %s, %v", clean, &want, err)
		}
		same := jsonx.Sorted(clean)
		if jsonx.Kind(clean) == "object" {
			members, _ := jsonx.Members(clean)
			if each := maps.Collect(jsonx.EachMember(clean)); !reflect.DeepEqual(each, members) {
				t.Fatalf("EachMember gives %s, and Members %s", each, members)
			}
			same = jsonx.Object(members)
		}
		if !jsonx.Equal(clean, same) {
			t.Fatalf("%s differs from %s", clean, same)
		}
	})
}

func BenchmarkClean(b *testing.B) {
	data := []byte(order)
	for b.Loop() {
		if _, err := jsonx.Clean(data); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkMembers(b *testing.B) {
	data := jsonx.Sorted(raw(order))
	for b.Loop() {
		if _, err := jsonx.Members(data); err != nil {
			b.Fatal(err)
		}
	}
}
