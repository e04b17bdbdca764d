// Package console serves the web console. Its source is in console/, at the root
// of the repository, and `make console` builds that into dist.
package console

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2/negotiation"
)

// AssetsPath holds the files that the page at "/" loads. Their names change with
// their content.
const AssetsPath = "/assets/"

//go:embed all:dist
var dist embed.FS

type file struct {
	plain, gzipped []byte
	digest         [sha256.Size]byte
}

// files are keyed by their path in dist, and compressed when first asked for.
var files = sync.OnceValue(func() map[string]func() file {
	all := map[string]func() file{}
	_ = fs.WalkDir(dist, "dist", func(name string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			all[strings.TrimPrefix(name, "dist/")] = sync.OnceValue(func() file { return load(name) })
		}
		return nil
	})
	return all
})

// load cannot fail, as it reads from the binary and writes to memory.
func load(name string) file {
	plain, _ := dist.ReadFile(name)
	var gzipped bytes.Buffer
	w := gzip.NewWriter(&gzipped)
	_, _ = w.Write(plain)
	_ = w.Close()
	return file{plain, gzipped.Bytes(), sha256.Sum256(plain)}
}

// Serve answers for "/" and for what is under AssetsPath. The files are public:
// all data comes through the API.
func Serve(w http.ResponseWriter, r *http.Request) {
	name := cmp.Or(strings.TrimPrefix(r.URL.Path, "/"), "index.html")
	read, found := files()[name]
	if !found {
		http.NotFound(w, r)
		return
	}
	header := w.Header()
	header.Set("Cache-Control", "no-cache")
	if strings.HasPrefix(r.URL.Path, AssetsPath) {
		header.Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	f := read()
	body := f.plain
	// The first that is offered wins a tie, even at q=0.
	if negotiation.SelectQValue(r.Header.Get("Accept-Encoding"), []string{"identity", "gzip"}) == "gzip" {
		body = f.gzipped
		header.Set("Content-Encoding", "gzip")
	}
	header.Set("Content-Type", cmp.Or(mime.TypeByExtension(path.Ext(name)), "application/octet-stream"))
	header.Set("ETag", fmt.Sprintf(`W/"%x"`, f.digest[:12]))
	header.Add("Vary", "Accept-Encoding")
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(body))
}
