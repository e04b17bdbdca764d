package httpcall_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/action/exec"
	"github.com/stride/stride/internal/action/httpcall"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/tasks"
)

const secret = "hunter2hunter2"

// finance is an endpoint under /v1 with credentials, and an executor that has it.
type finance struct {
	t        *testing.T
	server   *httptest.Server
	executor *exec.Executor
	calls    atomic.Int64
}

func newFinance(t *testing.T, serve http.HandlerFunc) *finance {
	t.Helper()
	return newService(t, "http://HOST/v1/?tenant=a", http.Header{"authorization": {"Bearer " + secret}}, serve)
}

// newService puts its server's address in place of HOST.
func newService(t *testing.T, url string, headers http.Header, serve http.HandlerFunc) *finance {
	t.Helper()
	f := &finance{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.calls.Add(1)
		serve(w, r)
	}))
	t.Cleanup(server.Close)
	f.server = server
	handler, err := httpcall.HTTP(map[string]tasks.Endpoint{"my_finance": {
		URL: strings.Replace(url, "HOST", server.Listener.Addr().String(), 1), Headers: headers,
	}})
	if err != nil {
		t.Fatal(err)
	}
	if f.executor, err = exec.New(handler); err != nil {
		t.Fatal(err)
	}
	return f
}

// call takes the members of `with` other than the endpoint.
func (f *finance) call(members string) exec.Outcome {
	return f.run(strings.TrimSuffix(`{"endpoint":"My-Finance",`+members, ",") + "}")
}

func (f *finance) run(with string) exec.Outcome {
	return f.executor.Run(f.t.Context(), exec.Call{Action: "http", Key: "abc", Input: json.RawMessage(with)})
}

func requireFailure(t *testing.T, got exec.Outcome, kind flow.FailureKind, permanent bool, message string) {
	t.Helper()
	if f := got.Failure; f == nil || f.Kind != kind || got.Permanent != permanent || !strings.Contains(f.Message, message) {
		t.Fatalf("got %+v, permanent %v; want %s, %v, %q", f, got.Permanent, kind, permanent, message)
	}
}

func TestRequest(t *testing.T) {
	f := newFinance(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+secret || r.Header.Get("Idempotency-Key") != "ba7816bf8f01cfea414140de5dae2223" ||
			!regexp.MustCompile(`^00-[0-9a-f]{32}-[0-9a-f]{16}-00$`).MatchString(r.Header.Get("Traceparent")) {
			t.Errorf("headers: %v", r.Header)
		}
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s %s %s %s", r.Method, r.RequestURI, r.Header.Get("Content-Type"), body)
	})
	for with, want := range map[string]string{
		``:                                   `GET /v1/?tenant=a`,
		`"path":"/pay","body":{"n":5000.00}`: `POST /v1/pay?tenant=a application/json {"n":5000.00}`,
		`"method":"put","path":"a b/c%2Fd/é..x/","body":null`: `PUT /v1/a%20b/c%2Fd/%C3%A9..x/?tenant=a`,
		`"query":{"q":"a&b=#","n":[1.50,true],"no":null}`:     `GET /v1/?tenant=a&n=1.50&n=true&q=a%26b%3D%23`,
		`"headers":{"content-type":"text/csv"},"body":"a,b"`:  `POST /v1/?tenant=a text/csv a,b`,
	} {
		got := f.call(with)
		result, _ := jsonx.Members(got.Result)
		if seen := strings.TrimSpace(jsonx.Text(result["body"])); seen != want {
			t.Errorf("%s: the server saw %q, want %q (%+v)", with, seen, want, got.Failure)
		}
	}
}

func TestResultHoldsNoCredentials(t *testing.T) {
	f := newFinance(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Date"] = nil
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Set-Cookie", "id=1")
		w.Header().Set("X-Auth-Token", "fresh")
		w.Header().Set("X-Next-Page-Token", "2")
		w.Header().Set("X-Seen", secret)
		w.WriteHeader(http.StatusCreated)
		fmt.Fprintf(w, `{"n": 1.10, "you": %q}`, r.Header.Get("Authorization"))
	})
	const want = `{"body":{"n":1.10,"you":"[redacted]"},"headers":{"content-length":"43","content-type":"application/json",` +
		`"x-next-page-token":"2","x-seen":"[redacted]"},"status":201}`
	if got := f.call(``); string(got.Result) != want {
		t.Fatalf("got %s, %+v", got.Result, got.Failure)
	}
}

func TestBadInputMakesNoCall(t *testing.T) {
	f := newFinance(t, func(http.ResponseWriter, *http.Request) {})
	for field, values := range map[string][]string{
		"path": {
			`".."`, `"/a/../../b"`, `"/%2e%2E/b"`, `"/%252e%252e%252fb"`, `"/a%2f..%2f..%2fb"`, `"/..;/b"`, `"\\..\\b"`,
			`"/．．/b"`, `"/%c0%ae%c0%ae/b"`, `"//a.test/b"`, `"http://a.test"`, `"/a?tenant=b"`, `"/a#b"`, `"/a\r\nb"`, `"/5%"`, `[]`,
		},
		"headers": {
			`{"host":"a.test"}`, `{"AUTHORIZATION":"x"}`, `{"X_Forwarded_Host":"a.test"}`, `{"X-Original-URL":"/b"}`,
			`{"Idempotency-Key":"x"}`, `{"a":"b\r\nHost: a.test"}`, `{"a b":"c"}`, `"a"`,
		},
		"query":  {`{"Tenant":"b"}`, `{"a":{}}`},
		"method": {`"TRACE"`},
		"url":    {`"http://a.test"`},
	} {
		for _, value := range values {
			t.Run(field+"="+value, func(t *testing.T) {
				requireFailure(t, f.call(strconv.Quote(field)+":"+value), flow.FailureInput, true, "field "+strconv.Quote(field))
			})
		}
	}
	requireFailure(t, f.call(`"headers":{"Content-Type":"text/csv"},"body":{}`), flow.FailureInput, true, `"body"`)
	requireFailure(t, f.run(`{}`), flow.FailureInput, true, `"endpoint" is required`)
	if n := f.calls.Load(); n != 0 {
		t.Fatalf("%d calls were made", n)
	}
}

func TestStatuses(t *testing.T) {
	for _, c := range []struct {
		status     int
		retryAfter string
		permanent  bool
		wait       time.Duration
	}{
		{status: 307, permanent: true},
		{status: 404, permanent: true},
		{status: 400, retryAfter: "soon", permanent: true},
		{status: 409, permanent: true},
		{status: 409, retryAfter: "0"},
		{status: 403, retryAfter: "60", wait: time.Minute},
		{status: 408, retryAfter: "-3"},
		{status: 429, retryAfter: "7", wait: 7 * time.Second},
		{status: 500, retryAfter: "99999999999999999999", wait: 24 * time.Hour},
		{status: 503, retryAfter: "Fri, 01 Jan 2999 00:00:00 GMT", wait: 24 * time.Hour},
	} {
		f := newFinance(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", c.retryAfter)
			w.Header().Set("Location", "/outside")
			w.Header().Set("Content-Type", "application/problem+json")
			w.WriteHeader(c.status)
			fmt.Fprint(w, `{"why": "no"}`)
		})
		got := f.call(``)
		requireFailure(t, got, flow.FailureHTTP, c.permanent, strconv.Itoa(c.status))
		if got.Failure.Status != c.status || string(got.Failure.Body) != `{"why":"no"}` || got.RetryAfter != c.wait || f.calls.Load() != 1 {
			t.Errorf("%d: got %+v, a wait of %v, %d calls", c.status, got.Failure, got.RetryAfter, f.calls.Load())
		}
	}
}

func TestLongReplies(t *testing.T) {
	f := newFinance(t, func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.FormValue("status"))
		w.WriteHeader(cmp.Or(status, http.StatusOK))
		fmt.Fprint(w, strings.Repeat("x", 1<<20+1))
	})
	requireFailure(t, f.call(``), flow.FailureResult, true, "1 MiB")
	got := f.call(`"query":{"status":502}`)
	requireFailure(t, got, flow.FailureHTTP, false, "502")
	if size := len(jsonx.Text(got.Failure.Body)); size != 8<<10 {
		t.Errorf("the failure keeps %d bytes", size)
	}
}

func TestALostReplyIsNotReplayed(t *testing.T) {
	for _, with := range []string{`"method":"GET"`, `"method":"POST"`, `"body":{}`} {
		f := newFinance(t, func(_ http.ResponseWriter, r *http.Request) {
			if _, _ = io.ReadAll(r.Body); r.URL.Path == "/v1/drop" {
				panic(http.ErrAbortHandler)
			}
		})
		f.call(``) // only a request on a reused connection is replayed
		requireFailure(t, f.call(with+`,"path":"drop"`), flow.FailureNetwork, false, "closed before a reply")
		if n := f.calls.Load() - 1; n != 1 {
			t.Errorf("%s: one attempt made %d calls", with, n)
		}
	}
}

func TestADeadEndpointOpensItsBreaker(t *testing.T) {
	f := newFinance(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	for range 10 {
		got := f.call(`"query":{"card":"4242"}`)
		requireFailure(t, got, flow.FailureNetwork, false, "my_finance")
		if strings.Contains(got.Failure.Message, "card") {
			t.Fatalf("the message holds the query: %s", got.Failure.Message)
		}
	}
	if got := f.call(``); got.Postpone <= 0 || !strings.Contains(got.Reason, "my_finance") {
		t.Fatalf("got %+v", got)
	}
}

func TestConcurrentCallsReuseConnections(t *testing.T) {
	const width = 200
	var arrived sync.WaitGroup
	var peers sync.Map
	var dialled atomic.Int64
	f := newFinance(t, func(_ http.ResponseWriter, r *http.Request) {
		if _, known := peers.LoadOrStore(r.RemoteAddr, true); !known {
			dialled.Add(1)
		}
		arrived.Done()
		arrived.Wait()
	})
	for range 3 {
		var calls sync.WaitGroup
		arrived.Add(width)
		for range width {
			calls.Go(func() { f.call(``) })
		}
		calls.Wait()
	}
	if n := dialled.Load(); n >= 2*width {
		t.Fatalf("3 rounds of %d calls used %d connections", width, n)
	}
}

func TestBadEndpoints(t *testing.T) {
	for _, endpoint := range []tasks.Endpoint{
		{URL: "a.test/" + secret},
		{URL: "ftp://u:" + secret + "@a.test"},
		{URL: "http://u:" + secret + "%@a.test"},
		{URL: "http://a.test", Headers: http.Header{"X-Key": {secret + "\n"}}},
		{URL: "http://a.test", Headers: http.Header{"Bearer " + secret: {""}}},
	} {
		_, err := httpcall.HTTP(map[string]tasks.Endpoint{"shop": endpoint})
		if err == nil || !strings.Contains(err.Error(), "STRIDE_ENDPOINT_SHOP") || strings.Contains(err.Error(), secret) {
			t.Errorf("%v: got %v", endpoint, err)
		}
	}
}
