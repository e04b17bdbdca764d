package graph

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// PersonName returns a person's name as it is kept and compared. One with an @ is
// a mail address, which people write in any letter case, and is put in lower case.
func PersonName(name string) string {
	if !strings.Contains(name, "@") || !utf8.ValidString(name) {
		return name
	}
	return strings.Map(func(r rune) rune {
		// The Kelvin sign is no capital k: an address that holds one is someone else's.
		if lower := unicode.ToLower(r); unicode.ToUpper(lower) == r {
			return lower
		}
		return r
	}, name)
}
