package expr

import (
	"encoding/json"
	"errors"
	"net/url"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/stride/stride/internal/jsonx"
)

const urlEncodeCall = "urlEncode"

// escape writes a space as %20, which means the same in a path, a query and a form.
func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func urlEncode(args ...ref.Val) ref.Val {
	if text, ok := args[0].(types.String); ok {
		return types.String(escape(string(text)))
	}
	return nil
}

// inPath is the text for the value of a path's ith expression. A value that is
// missing would address another resource, such as all orders in place of one.
func (h *hole) inPath(i int, value json.RawMessage) (string, error) {
	p, text, last := &h.parts[i], jsonx.Text(value), i == len(h.parts)-1
	after := h.tail
	if !last {
		after = h.parts[i+1].before
	}
	beginsSegment := strings.HasSuffix(p.before, "/") || i == 0 && p.before == ""
	fillsSegment := beginsSegment && (strings.HasPrefix(after, "/") || last && after == "")
	switch {
	case jsonx.Kind(value) == "null":
		return "", errors.New("null cannot go into a path")
	case text == "" && fillsSegment:
		return "", errors.New("it is empty, and would leave the path without this segment")
	case p.escaped:
		return text, nil
	default:
		return escape(text), nil
	}
}
