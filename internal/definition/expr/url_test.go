package expr_test

import (
	"strings"
	"testing"

	"github.com/stride/stride/internal/definition/expr"
)

func TestAValueInAPathIsOneSegment(t *testing.T) {
	values := scope{"id": []byte(`"INV/7 #1?50%+é"`), "n": []byte(`7`), "empty": []byte(`""`), "nothing": []byte(`null`)}
	table(t, `
		{"path": "/a/${id}/b"} => {"path":"/a/INV%2F7%20%231%3F50%25%2B%C3%A9/b"}
		{"path": "/a/${urlEncode('x/y')}/${n}.pdf"} => {"path":"/a/x%2Fy/7.pdf"}
		{"path": "/a/${urlEncode('%') + '/'}"} => {"path":"/a/%2525%2F"}
		{"path": "${'/a/' + urlEncode('b c/d')}"} => {"path":"/a/b%20c%2Fd"}
		{"body": {"path": "/${'a/b'}"}, "query": {"q": "x ${'a/b'}"}} => {"body":{"path":"/a/b"},"query":{"q":"x a/b"}}
		{"path": "/a${empty}/b"} => {"path":"/a/b"}
		{"path": "/orders/${empty}"} => empty: it is empty
		{"path": "/orders/${empty}/lines"} => empty: it is empty
		{"path": "${empty}/cancel"} => empty: it is empty
		{"path": "/orders/${nothing}"} => nothing: null cannot go into a path
		{"path": "/${urlEncode(n)}"} => urlEncode`,
		func(template, want string) {
			compiled, err := expr.CompileRequest([]byte(template))
			if err != nil {
				t.Fatal(err)
			}
			got, err := compiled.Eval(values)
			if err == nil && string(got) != want || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("%s = %s, %v; want %s", template, got, err, want)
			}
		})
}
