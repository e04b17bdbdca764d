package console

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
)

func get(path string, header http.Header) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
	request.Header = header
	Serve(reply, request)
	return reply
}

func TestThePageIsCheckedEachTimeAndItsFilesAreKept(t *testing.T) {
	page := get("/", nil)
	if got := page.Header().Get("Cache-Control"); page.Code != http.StatusOK || got != "no-cache" {
		t.Fatalf("the page has status %d and Cache-Control %q", page.Code, got)
	}
	if again := get("/", http.Header{"If-None-Match": {page.Header().Get("ETag")}}); again.Code != http.StatusNotModified {
		t.Errorf("an unchanged page has status %d", again.Code)
	}
	links := regexp.MustCompile(`(?:src|href)="\.?([^"]+)"`).FindAllStringSubmatch(page.Body.String(), -1)
	if len(links) == 0 {
		t.Fatalf("the page loads nothing:\n%s", page.Body)
	}
	for _, link := range links {
		if file := get(link[1], nil); !strings.Contains(file.Header().Get("Cache-Control"), "immutable") {
			t.Errorf("%s has status %d and the headers %v", link[1], file.Code, file.Header())
		}
	}
}

func TestAMissingFileIsNotCached(t *testing.T) {
	if reply := get(AssetsPath+"gone.js", nil); reply.Code != http.StatusNotFound || reply.Header().Get("Cache-Control") != "" {
		t.Errorf("status %d, headers %v", reply.Code, reply.Header())
	}
}

func TestFilesAreCompressedForABrowser(t *testing.T) {
	reader, err := gzip.NewReader(get("/", http.Header{"Accept-Encoding": {"gzip, deflate, br, zstd"}}).Body)
	if err != nil {
		t.Fatal(err)
	}
	if page, err := io.ReadAll(reader); err != nil || !bytes.Equal(page, get("/", nil).Body.Bytes()) {
		t.Errorf("it unpacks to %q, %v", page, err)
	}
	if refused := get("/", http.Header{"Accept-Encoding": {"gzip;q=0"}}); refused.Header().Get("Content-Encoding") != "" {
		t.Error("it is compressed for a client that refuses that")
	}
}
