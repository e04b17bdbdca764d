package step

import (
	"testing"

	"github.com/stride/stride/flow"
)

func TestMessagesThatDifferOnlyInValuesHaveOneCause(t *testing.T) {
	seen := map[string]string{}
	for _, messages := range [][]string{
		{"order 17 is over its limit by 12.50", "order A-9f3 is over its limit by $7"},
		{`no customer "Ann Lee"`, `no customer "Bo \"B\" Ek"`, "no customer 'cy'", "no customer dee@example.com"},
		{"can't find the order's file /tmp/a", "can't find the order's file /var/b"},
		{"can't lock the order's file /tmp/a"},
		{"dial tcp 10.0.0.1:443: connection refused", "dial tcp 10.0.0.2:8443: connection refused"},
		{"rejected: [a b]\nat one place", "rejected: {\"c\": [true]}\nat another"},
	} {
		cause := causeOf(&flow.Failure{Kind: flow.FailureError, Message: messages[0]})
		if other, taken := seen[cause]; taken {
			t.Errorf("%q has the cause of %q", messages[0], other)
		}
		seen[cause] = messages[0]
		for _, message := range messages[1:] {
			if causeOf(&flow.Failure{Kind: flow.FailureError, Message: message}) != cause {
				t.Errorf("%q has another cause than %q", message, messages[0])
			}
		}
	}
}

// Stored entries could not be removed if their causes came out otherwise.
func TestCausesAreAsFormatOneHasThem(t *testing.T) {
	if cause := causeOf(&flow.Failure{Kind: flow.FailureHTTP, Status: 404, Message: `GET "a": status 404`}); cause != "http:bc804e05" {
		t.Error(cause)
	}
}
