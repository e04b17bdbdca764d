package graph

import (
	"fmt"
	"testing"
)

func TestCheckAgreesWithTheLibrary(t *testing.T) {
	schemas := []string{
		`true`, `false`, `{}`, `{type: integer}`, `{type: number}`, `{type: [string, "null"]}`, `{type: array}`, `{type: boolean}`,
		`{type: number, minimum: 2}`, `{enum: [x]}`, `{items: {type: string}}`, `{$ref: "#/properties/b"}`,
		`{required: [a, b]}`, `{type: object, required: [é]}`, `{additionalProperties: false}`, `{additionalProperties: true}`,
		`{additionalProperties: {type: string}}`, `{properties: {a: {type: integer}}, additionalProperties: false}`,
		`{properties: {a: {properties: {a: {properties: {a: {type: string}}}}}}}`,
	}
	values := []string{
		`null`, `true`, `1`, `-3`, `2.0`, `2.5`, `1e2`, `1E-2`, `"x"`, `"1"`, `[]`, `[1]`, `["x"]`, `{}`, `{"a":1}`, `{"a":"x"}`,
		`{"a":1,"b":2}`, `{"\u0061":1.5}`, `{"\u00e9":1}`, `{"A":1}`, `{"a":{"a":{"a":1}}}`, `{"a":{"a":{"a":"x"}}}`,
	}
	for _, source := range schemas {
		schema := inputSchema(t, fmt.Sprintf(`{properties: {a: %s, b: {type: string}}}`, source))
		for _, value := range values {
			input := fmt.Appendf(nil, `{"a":%s}`, value)
			if got, want := schema.Check(input), validate(schema.compiled, input); (got == nil) != (want == nil) {
				t.Errorf("%s against %s: got %v, want %v", value, source, got, want)
			}
		}
	}
}
