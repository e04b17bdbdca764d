package graph

import (
	"errors"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// formatRule adds to the library's check of a format what that lets through.
type formatRule struct {
	name          string
	international string // the name of the same format in any script
	shape         string
	want          string
}

const (
	uriText      = `([\w.~:/?#\[\]@!$&'()*+,;=-]|%[[:xdigit:]]{2})*`
	clockReading = `\d\d:\d\d:\d\d(\.\d+)?([zZ]|[+-]\d\d:\d\d)`
)

var formatRules = []formatRule{
	{"email", "idn-email", `[ -~]+@([[:alnum:].-]*[[:alnum:]]|\[[\w.:]+\])`, "want an address such as ann@example.com"},
	{"hostname", "idn-hostname", `.+`, "want a name such as example.com"},
	{"uri", "iri", uriText, "it has a character that must be percent-encoded"},
	{"uri-reference", "iri-reference", uriText, "it has a character that must be percent-encoded"},
	{"ipv4", "", `[\d.]+`, "want an address such as 192.0.2.1"},
	{"time", "", clockReading, "want a time such as 09:30:00Z"},
	{"date-time", "", `.{11}` + clockReading, "want a time such as 2027-01-28T09:30:00Z"},
}

var formats = sync.OnceValue(func() (all []*jsonschema.Format) {
	for _, rule := range formatRules {
		shape, library := regexp.MustCompile(`^`+rule.shape+`$`), libraryFormat(rule.name)
		check := func(text string) error {
			if err := library.Validate(text); err != nil || shape.MatchString(text) {
				return err
			}
			return errors.New(rule.want)
		}
		all = append(all, textFormat(rule.name, check))
		if rule.international != "" {
			all = append(all, textFormat(rule.international, func(text string) error { return check(strings.Map(asLatin, text)) }))
		}
	}
	return all
})

// asLatin lets a visible character of any script pass wherever a Latin letter would.
func asLatin(r rune) rune {
	if r > unicode.MaxASCII && unicode.IsPrint(r) {
		return 'x'
	}
	return r
}

func textFormat(name string, check func(string) error) *jsonschema.Format {
	return &jsonschema.Format{Name: name, Validate: func(v any) error {
		if text, ok := v.(string); ok {
			return check(text)
		}
		return nil
	}}
}

// libraryFormat gets a check that the library gives out only as part of a schema.
func libraryFormat(name string) *jsonschema.Format {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	_ = compiler.AddResource(schemaURL, map[string]any{"format": name}) // the URL is valid and unused
	return compiler.MustCompile(schemaURL).Format
}
