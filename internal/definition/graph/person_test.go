package graph

import "testing"

func TestOnlyAMailAddressIsPutInLowerCase(t *testing.T) {
	for name, want := range map[string]string{
		"Alice":                "Alice",
		"Émile@Example.COM":    "émile@example.com",
		"\u212aim@example.com": "\u212aim@example.com",
		"A\xff@example.com":    "A\xff@example.com",
	} {
		if got := PersonName(name); got != want {
			t.Errorf("%q became %q, want %q", name, got, want)
		}
	}
}
