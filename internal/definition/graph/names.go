package graph

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxNameChars = 100

// name reads the name of a workflow, node, stage, action or queue, which may
// also hold the characters in extra.
func (f field) name(extra string) string {
	name, ok := f.text()
	if !ok {
		return ""
	}
	if err := checkName(name, extra); err != nil {
		f.problem("%v", err)
	}
	return name
}

func checkName(name, extra string) error {
	punctuation := "_.-" + extra
	foreign := func(r rune) bool { return !isWordChar(r) && !strings.ContainsRune(punctuation, r) }
	if strings.Trim(name, ".") == "" || utf8.RuneCountInString(name) > maxNameChars || strings.ContainsFunc(name, foreign) {
		return fmt.Errorf("%q is not a valid name: use 1 to %d letters, digits and %s", name, maxNameChars, strings.Join(strings.Split(punctuation, ""), " "))
	}
	return nil
}

// CheckQueue says why a name cannot be that of a worker queue.
func CheckQueue(name string) error {
	if name == "scheduler" {
		return errors.New(`"scheduler" is reserved for Stride's own tasks`)
	}
	return checkName(name, "")
}

func isWordChar(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsMark(r) || unicode.IsDigit(r)
}

// reserved lists the names that the engine binds in expressions.
var reserved = []string{"run", string(hasResult), string(hasError)}

var celKeywords = strings.Fields(`true false null in as break const continue else for
	function if import let loop package namespace return var void while`)

// variable reads the name of a variable that the definition sets.
func (f field) variable() string {
	name, ok := f.text()
	if !ok {
		return ""
	}
	first, _ := utf8.DecodeRuneInString(name)
	switch {
	case first != '_' && !unicode.IsLetter(first), strings.ContainsFunc(name, func(r rune) bool { return !isWordChar(r) }):
		f.problem("%q is not a valid variable name: use letters, digits and _, and no digit first", name)
	case slices.Contains(reserved, name), slices.Contains(celKeywords, name):
		f.problem("%q is reserved in expressions: give the variable another name", name)
	}
	f.variables[name], f.assigned[name] = true, true
	return name
}

// outcome is the name by which an expression may read how its node went.
type outcome string

const (
	nothing   outcome = ""
	hasResult outcome = "result"
	hasError  outcome = "error"
)

// use is a variable that an expression reads.
type use struct {
	name string
	in   field
}

// reads checks the names in an expression, but for variables, which must wait
// until every node has been seen.
func (f field) reads(names []string, visible outcome) {
	for _, name := range names {
		switch outcome(name) {
		case "run", visible:
		case hasResult:
			f.with(f.locate(name)).problem("there is no result here: it exists in the set and next of an action, approval, signal, workflow or condition with func, and in on_reject and on_return")
		case hasError:
			f.with(f.locate(name)).problem("there is no error here: it exists only in on_error")
		default:
			f.uses = append(f.uses, use{name, f})
		}
	}
}

// locate finds the string in a template that most likely uses name.
func (f field) locate(name string) *value {
	found := f.value
	if f.compared += f.value.size; f.compared > maxCompared {
		return found
	}
	f.value.eachString(func(v *value) {
		if _, code, _ := strings.Cut(v.text, "${"); found == f.value && strings.Contains(code, name) {
			found = v
		}
	})
	return found
}

// checkNames reports variables that nothing sets, if the input's are all known.
func (c *compiler) checkNames(closed bool) {
	if !closed {
		return
	}
	known := slices.Sorted(maps.Keys(c.variables))
	for _, u := range c.uses {
		if !c.variables[u.name] {
			u.in.with(u.in.locate(u.name)).problem("unknown variable %q: it is not in the input's properties, and no node sets it%s", u.name, didYouMean(c.nearest(u.name, known)))
		}
	}
}
