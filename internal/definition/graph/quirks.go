package graph

import (
	"errors"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml/token"
)

// This file covers text that goccy/go-yaml v1.19.2 would misread in silence.

// rejoinColons makes one string again of a list item such as group:managers,
// which the lexer splits into a key and a value when the list is inside braces.
func rejoinColons(tokens token.Tokens) token.Tokens {
	joined := make(token.Tokens, 0, len(tokens))
	var brackets []token.Type
	for _, t := range tokens {
		switch t.Type {
		case token.MappingStartType, token.SequenceStartType:
			brackets = append(brackets, t.Type)
		case token.MappingEndType, token.SequenceEndType:
			brackets = brackets[:max(0, len(brackets)-1)]
		}
		n := len(joined)
		inList := len(brackets) > 0 && brackets[len(brackets)-1] == token.SequenceStartType
		if inList && n >= 2 && isPlain(joined[n-2]) && joined[n-1].Type == token.MappingValueType && isPlain(t) && strings.HasPrefix(t.Origin, t.Value) {
			item := joined[n-2]
			item.Type, item.Value = token.StringType, item.Value+":"+t.Value
			joined = joined[:n-1]
			continue
		}
		joined = append(joined, t)
	}
	return joined
}

// isPlain reports whether t is a scalar without quotes.
func isPlain(t *token.Token) bool {
	return t.Indicator == token.NotIndicator && t.Type != token.InvalidType
}

// checkMisread refuses a tab inside plain text, which the lexer drops; a tab in
// double quotes, for which it skips a character later; an empty last item of a
// list, which swallows the keys after it; and an empty document, which swallows the rest.
func checkMisread(previous, t *token.Token) (position, error) {
	dropped := isPlain(t) && !strings.Contains(t.Value, "\t")
	if (dropped || t.Type == token.DoubleQuoteType) && strings.Contains(strings.TrimSpace(t.Origin), "\t") {
		return tokenPosition(t), errors.New(`this text holds a tab: write it as \t in double quotes`)
	}
	if previous.Type == token.SequenceEntryType && t.Type != token.SequenceEntryType && t.Position.Column == previous.Position.Column {
		return tokenPosition(previous), errors.New("this list item is empty: remove it, or write null")
	}
	if previous.Type == token.DocumentHeaderType && t.Type == token.DocumentHeaderType {
		return tokenPosition(t), errors.New("this --- follows another: remove it")
	}
	return position{}, nil
}

var numberEscapes = regexp.MustCompile(`\\(\\|x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|[xuU])`)

// checkEscapes refuses a backslash in double quotes that begins no escape. After
// \x, \u and \U the lexer takes any characters for digits, as in "C:\Users\ann.lee",
// and keeps no trace of them. So it is shown an escape that it refuses in their place.
func checkEscapes(text string, tokens token.Tokens) (position, error) {
	marked := numberEscapes.ReplaceAllStringFunc(text, func(escape string) string {
		if len(escape) == len(`\x`) && escape != `\\` {
			return `\?`
		}
		return escape
	})
	if marked != text {
		tokens = lex(marked)
	}
	if t := tokens.InvalidToken(); t != nil && strings.Contains(t.Error, "unknown escape") {
		return tokenPosition(t), errors.New(`this backslash begins no escape: write it as \\, or put the text in single quotes`)
	}
	return position{}, nil
}
