package redistest

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
)

// LastAOF returns the path of the file to which the server of a directory appends.
func LastAOF(tb testing.TB, dir string) string {
	tb.Helper()
	files, err := filepath.Glob(filepath.Join(dir, "appendonlydir", "*.incr.aof"))
	check(tb, err)
	return files[len(files)-1]
}

// Launcher starts a Redis in a directory. crash kills it.
type Launcher func(t *testing.T, dir string) (client *redis.Client, crash func(), err error)

// RequireWholeWrites requires that a way of starting Redis comes back from a torn append-only
// file with no part of the torn script, and leaves a file that is damaged elsewhere as it is.
func RequireWholeWrites(t *testing.T, launch Launcher) {
	t.Helper()
	start := func(t *testing.T, dir string) (*redis.Client, func()) {
		client, crash, err := launch(t, dir)
		check(t, err)
		return client, crash
	}
	crashAndChange := func(t *testing.T, change func(file []byte) []byte) (dir string, changed []byte) {
		dir = t.TempDir()
		client, crash := start(t, dir)
		check(t, client.Set(t.Context(), "before", 1, 0).Err())
		check(t, client.Eval(t.Context(), "redis.call('SET', 'first', 1) return redis.call('SET', 'second', ARGV[1])", nil, strings.Repeat("x", 100)).Err())
		crash()
		file, err := os.ReadFile(LastAOF(t, dir))
		check(t, err)
		changed = change(file)
		check(t, os.WriteFile(LastAOF(t, dir), changed, 0o600))
		return dir, changed
	}

	for _, at := range []string{"xxxx", "00\r\nxxxx", "*1\r\n$4\r\nEXEC", "EC\r\n"} {
		t.Run("torn before "+at, func(t *testing.T) {
			dir, _ := crashAndChange(t, func(file []byte) []byte { return file[:bytes.LastIndex(file, []byte(at))] })
			client, crash := start(t, dir)
			check(t, client.Set(t.Context(), "after", 1, 0).Err())
			check(t, client.Eval(t.Context(), "redis.call('INCR', 'after') return redis.call('INCR', 'after')", nil).Err())
			crash()
			client, _ = start(t, dir)
			if got := client.MGet(t.Context(), "before", "first", "second", "after").Val(); len(got) != 4 || [4]any(got) != [4]any{"1", nil, nil, "3"} {
				t.Errorf("before, first, second and after are %v", got)
			}
		})
	}
	t.Run("damaged in the middle", func(t *testing.T) {
		dir, damaged := crashAndChange(t, func(file []byte) []byte {
			return bytes.Replace(file, []byte("$6\r\nbefore"), []byte("?6\r\nbefore"), 1)
		})
		_, _, err := launch(t, dir)
		if file, _ := os.ReadFile(LastAOF(t, dir)); err == nil || !bytes.Equal(file, damaged) {
			t.Errorf("the start gave %v, and the file has %d of its %d bytes", err, len(file), len(damaged))
		}
	})
}
