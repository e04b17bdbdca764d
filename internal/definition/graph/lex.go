package graph

import (
	"fmt"
	"strings"

	"github.com/goccy/go-yaml/scanner"
	"github.com/goccy/go-yaml/token"
)

const (
	firstLookBytes = 16 << 10
	// cutTokens is how many of an opening's last tokens the cut can have changed.
	cutTokens = 3
	// maxRepeats bounds two things on which the lexer spends quadratic time.
	maxRepeats = 200
)

// tokenize returns tokens that are safe to parse, or else says what is wrong and where.
//
// The lexer takes some 200 bytes a token, and returns none before it has read all
// of its text. So ever longer openings are checked first, and a refusal costs in
// proportion to the text before the fault.
func tokenize(text string) (token.Tokens, position, error) {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	if at, err := checkRepeats(text); err != nil {
		return nil, at, err
	}
	for size := firstLookBytes; size < len(text); size *= 4 {
		opening := lex(text[:size])
		if at, err := checkShape(opening[:max(0, len(opening)-cutTokens)]); err != nil {
			return nil, at, err
		}
	}
	tokens := lex(text)
	at, err := checkShape(tokens)
	if err == nil {
		at, err = checkEscapes(text, tokens)
	}
	return tokens, at, err
}

// lex ends at the first invalid token, which is the one that the parser reports.
func lex(text string) (tokens token.Tokens) {
	var s scanner.Scanner
	s.Init(text)
	for {
		more, err := s.Scan()
		if tokens.Add(more...); err != nil {
			return rejoinColons(tokens)
		}
	}
}

func checkRepeats(text string) (position, error) {
	at, longRun := position{column: 1}, strings.Repeat("<", maxRepeats+1)
	for line := range strings.Lines(text) {
		if at.line++; strings.Count(line, "\t") > maxRepeats {
			return at, fmt.Errorf("this line has more than %d tabs", maxRepeats)
		}
		if strings.Contains(line, longRun) {
			return at, fmt.Errorf("this line has more than %d < in a row", maxRepeats)
		}
	}
	return position{}, nil
}
