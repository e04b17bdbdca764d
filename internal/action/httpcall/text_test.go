package httpcall_test

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
)

const form = `"headers":{"Content-Type":"application/x-www-form-urlencoded"},"body":`

func TestAPathArrivesAsItWasWritten(t *testing.T) {
	f := newService(t, "http://HOST/a%2Fb", nil, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.RequestURI) })
	for path, want := range map[string]string{
		"/INV%2F2027%2f001":       "/INV%2F2027%2f001",
		"/a%40b%3Ac%2B%26%3D%41":  "/a%40b%3Ac%2B%26%3D%41",
		"/PO%2317%3F%25":          "/PO%2317%3F%25",
		"/Items('a')/1,2;v=3/x:y": "/Items('a')/1,2;v=3/x:y",
		"/%2F/orders":             "/%2F/orders",
		`a b/é%2F"\{[`:            "/a%20b/%C3%A9%2F%22%5C%7B%5B",
		"@a.test":                 "/@a.test",
	} {
		got := f.call(`"path":` + strconv.Quote(path))
		if seen := jsonx.Text(jsonx.Member(got.Result, "body")); seen != "/a%2Fb"+want {
			t.Errorf("%s: the server saw %q (%+v)", path, seen, got.Failure)
		}
	}
}

func TestABodyIsEncodedAsItsContentTypeSays(t *testing.T) {
	f := newFinance(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%+q", body)
	})
	for with, want := range map[string]string{
		form + `{"name":"R&D + 5%","n":1.50,"ok":true,"no":null,"blank":""}`: "name=R%26D+%2B+5%25&n=1.50&ok=true&blank=",
		form + `{"items":[{"price":"é"},{"tags":["a","b"]}],"expand[]":"x"}`: "items%5B0%5D%5Bprice%5D=%C3%A9&" +
			"items%5B1%5D%5Btags%5D%5B0%5D=a&items%5B1%5D%5Btags%5D%5B1%5D=b&expand%5B%5D=x",
		form + `"a=1&a=2"`: "a=1&a=2",
		`"headers":{"Content-Type":"application/x-www-form-urlencoded; charset=ISO-8859-1"},"body":{"ü":"é"}`: "%FC=%E9",
		`"headers":{"Content-Type":"text/xml; charset=ISO-8859-1"},"body":"Müller"`:                           "M\xfcller",
		`"headers":{"Content-Type":"application/x-ndjson"},"body":"{}\n{}\n"`:                                 "{}\n{}\n",
		`"headers":{"Content-Type":"application/vnd.api+json"},"body":"a"`:                                    `"a"`,
	} {
		got := f.call(with)
		if seen := jsonx.Text(jsonx.Member(got.Result, "body")); seen != fmt.Sprintf("%+q", want) {
			t.Errorf("%s: the server saw %s (%+v)", with, seen, got.Failure)
		}
	}
	for with, cause := range map[string]string{
		form + `[1]`:                 "expected an object or a string",
		form + `{"meta":{"a][b":1}}`: "bracket",
		form + `{"` + strings.Repeat("k", 1<<20) + `":[` + strings.Repeat("1,", 100) + `1]}`: "limit",
		`"headers":{"Content-Type":"text/plain; charset=ISO-8859-1"},"body":"一"`:             "ISO-8859-1",
	} {
		requireFailure(t, f.call(with), flow.FailureInput, true, cause)
	}
}

func TestAReplyIsDecodedAsItsContentTypeSays(t *testing.T) {
	for _, c := range []struct{ contentType, accept, body, want string }{
		{"application/json; charset=ISO-8859-1", "", "{\"name\": \"M\xfcller\"}", `{"name":"Müller"}`},
		{`text/csv; charset="Shift_JIS"`, "", "\x93\xfa\x96\x7b", `"日本"`},
		{"application/json; charset=utf-16", "", "\xfe\xff\x00[\x001\x00]", `[1]`},
		{"application/json; charset=utf8mb4", "", `"é"`, `"é"`},
		{"Application/Problem+JSON; x", "", `{"a": 1}`, `{"a":1}`},
		{"application/x-amz-json-1.1", "", `{"a": 1}`, `{"a":1}`},
		{"application/json", "", `<html>`, `"<html>"`},
		{"text/plain", "", "12345", `"12345"`},
		{"text/plain", "", "null", `"null"`},
		{"text/plain", "", strings.Repeat(" ", 2000) + "é", `"` + strings.Repeat(" ", 2000) + `é"`},
		{"application/x-ndjson", "", "{}\n", `"{}\n"`},
		{"text/html", "application/json", `{"a": 1}`, `{"a":1}`},
		{"", "", `{"a": 1}`, `{"a":1}`},
	} {
		f := newFinance(t, func(w http.ResponseWriter, r *http.Request) {
			if w.Header().Set("Content-Type", c.contentType); r.Method == http.MethodPut {
				w.WriteHeader(http.StatusBadRequest)
			}
			fmt.Fprint(w, c.body)
		})
		headers := fmt.Sprintf(`"headers":{"Accept":%q}`, c.accept)
		result, failure := jsonx.Member(f.call(headers).Result, "body"), f.call(headers+`,"method":"PUT"`).Failure.Body
		if string(result) != c.want || string(failure) != c.want {
			t.Errorf("%s, %q: got %s and %s", c.contentType, c.body, result, failure)
		}
	}
}
