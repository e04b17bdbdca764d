package graph

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// Problem converts to flow.Problem. Line and Column count from 1, and are 0 when
// the fault has no place in a text.
type Problem struct {
	File         string
	Line, Column int
	Node         string
	Message      string
}

// String gives the problem on one line, in the style of a compiler.
func (p Problem) String() string {
	var place, parts []string
	if p.File != "" {
		place = append(place, oneLine(p.File))
	}
	if p.Line > 0 {
		place = append(place, strconv.Itoa(p.Line), strconv.Itoa(p.Column))
	}
	if len(place) > 0 {
		parts = append(parts, strings.Join(place, ":"))
	}
	if p.Node != "" {
		parts = append(parts, fmt.Sprintf("node %q", p.Node))
	}
	return strings.Join(append(parts, p.Message), ": ")
}

// position is a line and a column of the source.
type position struct{ line, column int }

// report gathers the problems of one definition.
type report struct {
	file     string
	problems []Problem
	compared int // work done for suggestions
}

func (r *report) add(at position, node, format string, args ...any) {
	r.problems = append(r.problems, Problem{
		File: r.file, Line: at.line, Column: at.column,
		Node: shorten(node), Message: oneLine(fmt.Sprintf(format, args...)),
	})
}

// maxProblems keeps a refusal from being many times the size of the definition.
const maxProblems = 5 * MaxNodes

func (r *report) sorted() []Problem {
	slices.SortStableFunc(r.problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column), cmp.Compare(a.Message, b.Message))
	})
	all := slices.Compact(r.problems)
	if rest := len(all) - maxProblems; rest > 1 {
		return append(all[:maxProblems:maxProblems], Problem{File: r.file, Message: fmt.Sprintf("and %d more problems", rest)})
	}
	return all
}

// maxCompared ends suggestions in a definition with thousands of unknown
// names, where they would take quadratic time.
const maxCompared = 20_000_000

// nearest returns the option that word most likely misspells, or "".
func (r *report) nearest(word string, options []string) string {
	word = strings.ToLower(word)
	best, bound := "", 2*(min(max(2, len(word)/3), len(word)/2)+1)
	for _, option := range options {
		if r.compared += (len(word) + 8) * (len(option) + 8); r.compared > maxCompared {
			break
		}
		// Equal length breaks ties, as swapped letters count for two edits.
		score := 2 * levenshtein.ComputeDistance(word, strings.ToLower(option))
		if len(option) != len(word) {
			score++
		}
		if score < bound {
			best, bound = option, score
		}
	}
	return best
}

func didYouMean(suggestion string) string {
	if suggestion == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %q?)", suggestion)
}

// hint offers the suggestion, or with none all the options.
func hint(suggestion string, options []string) string {
	if suggestion == "" {
		return " (want one of " + strings.Join(options, ", ") + ")"
	}
	return didYouMean(suggestion)
}

// Hint ends a message about an unknown word with the likeliest of the options, or
// with all of them.
func Hint(word string, options []string) string {
	if len(options) == 0 {
		return ""
	}
	return hint(new(report).nearest(word, options), options)
}

// oneLine escapes what a terminal or a log would not show as text.
func oneLine(text string) string {
	var out strings.Builder
	for _, r := range shorten(text) {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// shorten cuts the middle out of a text that quotes a huge value.
func shorten(text string) string {
	const keep = 250
	if len(text) <= 2*keep {
		return text
	}
	return strings.ToValidUTF8(text[:keep]+"…"+text[len(text)-keep:], "")
}
