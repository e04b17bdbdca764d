package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/jsonx"
)

// readJSON reads a flag that holds JSON, @FILE (YAML too, by its ending), or - for
// standard input. It gives nil for a flag that was left out.
func (t *terminal) readJSON(flag, argument string) (json.RawMessage, error) {
	if argument == "" {
		return nil, nil
	}
	var source io.Reader = strings.NewReader(argument)
	fix := fmt.Sprintf("\nQuote JSON for the shell, as in %s '{\"amount\": 120}', or name a file as @FILE", flag)
	path, isFile := strings.CutPrefix(argument, "@")
	if isFile {
		file, err := os.Open(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", flag, err)
		}
		defer file.Close()
		source, flag, fix = file, flag+" "+argument, ""
	} else if argument == "-" {
		source, fix = t.in, ""
	}
	value, err := readValue(source, isFile && slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(path))))
	if err != nil {
		return nil, fmt.Errorf("%s: %w%s", flag, err, fix)
	}
	return value, nil
}

func readValue(source io.Reader, isYAML bool) (json.RawMessage, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), jsonx.MaxValueBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > jsonx.MaxValueBytes {
		return nil, fmt.Errorf("too large: the limit is %d MiB", jsonx.MaxValueBytes>>20)
	}
	if isYAML {
		return graph.ReadYAML(text)
	}
	return jsonx.Clean(jsonx.Uncommented(text))
}
