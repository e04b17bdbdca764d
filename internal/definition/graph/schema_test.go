package graph

import (
	"testing"

	"github.com/stride/stride/internal/jsonx"
)

func inputSchema(t testing.TB, schema string) *Schema {
	return mustCompile(t, "name: w\nstart: a\nnodes: {a: {type: end}}\ninput: "+schema).Input
}

func checkApply(t *testing.T, schema *Schema, cases map[string]string) {
	t.Helper()
	for input, want := range cases {
		members, err := schema.Apply([]byte(input))
		checkOutcome(t, input, string(jsonx.Object(members)), err, want)
	}
}

func TestApplyValidates(t *testing.T) {
	checkApply(t, inputSchema(t, `{required: [amount], properties: {amount: {type: number, multipleOf: 0.01}, to: {format: email}}}`), map[string]string{
		`{"amount":5000.10,"x":{"b":"\u00e9","a":1}}`: `{"amount":5000.10,"x":{"b":"\u00e9","a":1}}`,
		`{"amount":"1","to":"x"}`:                     "!/amount: got string, want number; /to: 'x' is not valid email",
		`{"amount":0.001}`:                            "!/amount: multipleOf",
		`{}`:                                          "!missing property 'amount'",
	})
	checkApply(t, nil, map[string]string{
		`{"a":1}`: `{"a":1}`, ``: `{}`, `[]`: "!got list, want object", `{"error":1}`: "!/error: this name is reserved",
	})
}

func TestApplyFillsDefaults(t *testing.T) {
	checkApply(t, inputSchema(t, `
  required: [fee]
  properties:
    fee: {default: 1.50}
    options: {default: {}, properties: {rush: {default: false}}}
    lines: {items: {$ref: "#/$defs/line"}}
  $defs:
    line:
      allOf: [{properties: {count: {default: 1}}}]
      properties: {part: {$ref: "#/$defs/line"}}
`), map[string]string{
		`{}`: `{"fee":1.50,"options":{"rush":false}}`,
		`{"fee":null,"options":{"z":1,"rush":true}}`:      `{"fee":null,"options":{"z":1,"rush":true}}`,
		`{"options":1,"lines":[{"count":2},{"part":{}}]}`: `{"fee":1.50,"lines":[{"count":2},{"count":1,"part":{"count":1}}],"options":1}`,
	})
}

func BenchmarkApply(b *testing.B) {
	schema := inputSchema(b, `{type: object, required: [amount], properties: {amount: {type: number}}}`)
	input := []byte(`{"amount":4200.50}`)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := schema.Apply(input); err != nil {
			b.Fatal(err)
		}
	}
}
