package jsonx

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
)

// Uncommented blanks out the comments and trailing commas of JSON as editors
// save it. Any other text comes back as it is, for its reader to judge.
func Uncommented(text []byte) []byte {
	// hujson builds a tree of many times the text's size, and recurses without a limit.
	if nestsTooDeeply(text) || jsontext.Value(text).IsValid() {
		return text
	}
	// It also wants a line break after the last comment.
	if standard, err := hujson.Standardize(slices.Concat(text, []byte("\n"))); err == nil {
		return standard[:len(text)]
	}
	return text
}

// nestsTooDeeply counts the brackets outside strings and comments.
func nestsTooDeeply(text []byte) bool {
	for i, depth := 0, 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = closingQuote(text, i)
		case '/':
			i += commentLength(text[i+1:])
		case '{', '[':
			if depth++; depth > MaxDepth {
				return true
			}
		case '}', ']':
			depth--
		}
	}
	return false
}

// commentLength measures what follows a comment's first slash. It is 0 for no comment.
func commentLength(rest []byte) int {
	var after []byte
	if body, ok := bytes.CutPrefix(rest, []byte("/")); ok {
		_, after, _ = bytes.Cut(body, []byte("\n"))
	} else if body, ok := bytes.CutPrefix(rest, []byte("*")); ok {
		_, after, _ = bytes.Cut(body, []byte("*/"))
	} else {
		return 0
	}
	return len(rest) - len(after)
}
