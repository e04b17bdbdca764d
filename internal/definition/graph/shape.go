package graph

import (
	"errors"
	"fmt"

	"github.com/goccy/go-yaml/token"
)

// The YAML parser takes quadratic time in each of these measures, so they are
// bounded before it runs.
const (
	maxDepth     = 64
	maxPathBytes = 2048  // the keys that lead to one value
	maxBlockKeys = 5_000 // in one indented object
	maxOmitted   = 5_000 // values left empty
	maxMarkers   = 100   // lines of --- or ...
)

var errTooDeep = fmt.Errorf("nested more than %d levels deep", maxDepth)

// level is a list or an object that is open at some token.
type level struct {
	opener  token.Type // a bracket, a dash or a colon
	column  int
	entries int
	path    int // bytes of keys, this level's latest included
}

// shape follows the nesting of a stream of tokens.
type shape struct {
	levels   []level // the first stands for the document
	brackets int
	omitted  int
	markers  int
	prefixes int // of the latest entry: the parser nests for each, though no level opens
}

// checkShape refuses a document that is past one of the bounds or that would
// be misread, and says where.
func checkShape(tokens token.Tokens) (position, error) {
	s := shape{levels: []level{{}}}
	previous := &token.Token{Position: &token.Position{}}
	for _, t := range tokens {
		if t.Type == token.CommentType {
			continue
		}
		if at, err := checkMisread(previous, t); err != nil {
			return at, err
		}
		if at, err := checkPasted(previous, t); err != nil {
			return at, err
		}
		s.advance(previous, t)
		if err := s.check(); err != nil {
			return tokenPosition(t), err
		}
		previous = t
	}
	return position{}, nil
}

func (s *shape) top() *level { return &s.levels[len(s.levels)-1] }

func (s *shape) advance(previous, t *token.Token) {
	if omitsValue(previous, t, s.top()) {
		s.omitted++
	}
	s.countPrefix(t)
	switch t.Type {
	case token.DocumentHeaderType, token.DocumentEndType:
		s.markers++
	case token.MappingStartType, token.SequenceStartType:
		s.brackets++
		s.levels = append(s.levels, level{opener: t.Type, path: s.top().path})
	case token.MappingEndType, token.SequenceEndType:
		if s.brackets--; s.brackets >= 0 {
			s.levels = s.levels[:len(s.levels)-1]
		}
	case token.SequenceEntryType:
		s.indent(t.Type, t.Position.Column)
	case token.MappingValueType:
		s.indent(t.Type, previous.Position.Column)
		s.top().path = s.levels[len(s.levels)-2].path + len(previous.Value)
	}
}

func (s *shape) countPrefix(t *token.Token) {
	switch t.Type {
	case token.AnchorType, token.AliasType, token.TagType, token.MappingKeyType:
		s.prefixes++
	case token.SequenceEntryType, token.MappingValueType:
		if s.prefixes++; s.brackets == 0 {
			s.prefixes = 0
		}
	case token.CollectEntryType, token.MappingStartType, token.SequenceStartType:
		s.prefixes = 0
	}
}

// indent moves to the level of an indented entry.
func (s *shape) indent(opener token.Type, column int) {
	if s.brackets > 0 {
		return
	}
	for len(s.levels) > 1 && s.top().column > column {
		s.levels = s.levels[:len(s.levels)-1]
	}
	if len(s.levels) == 1 || s.top().column < column {
		s.levels = append(s.levels, level{opener: opener, column: column, path: s.top().path})
	}
	if opener == token.MappingValueType {
		s.top().entries++
	}
}

// omitsValue reports whether the entry before t was left without a value.
func omitsValue(previous, t *token.Token, in *level) bool {
	if t.Type == token.CollectEntryType || t.Type == token.MappingEndType {
		before := previous.PreviousType()
		bareKey := in.opener == token.MappingStartType && (before == token.CollectEntryType || before == token.MappingStartType)
		emptyItem := previous.Type == token.CollectEntryType && t.Type == token.CollectEntryType
		return previous.Type == token.MappingValueType || emptyItem || bareKey && previous.Type != token.MappingEndType
	}
	opensList := previous.Type == token.MappingValueType && t.Type == token.SequenceEntryType
	wantsValue := previous.Type == token.MappingValueType || previous.Type == token.SequenceEntryType
	return wantsValue && !opensList && t.Position.Column <= in.column
}

func (s *shape) check() error {
	switch {
	case len(s.levels)-1 > maxDepth, s.prefixes > maxDepth:
		return errTooDeep
	case s.brackets < 0:
		return errors.New("not valid YAML or JSON: this bracket closes nothing")
	case s.markers > maxMarkers:
		return errors.New("there are many documents here: a file holds one workflow")
	case s.top().path > maxPathBytes:
		return fmt.Errorf("the keys that lead here are longer than %d bytes together", maxPathBytes)
	case s.top().entries > maxBlockKeys:
		return fmt.Errorf("more than %d keys in one object (a workflow has at most %d nodes)", maxBlockKeys, MaxNodes)
	case s.omitted > maxOmitted:
		return fmt.Errorf("more than %d values are left empty: write null", maxOmitted)
	}
	return nil
}
