package wire

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/step"
)

const maxNameBytes = 200

func isPlainText(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, unicode.IsControl)
}

// RunID checks the ID that a caller gave to a new run, or makes one up.
func RunID(id string) (string, error) {
	switch {
	case id == "":
		return uuid.NewString(), nil
	case len(id) > maxNameBytes:
		return "", fmt.Errorf("%w id: it is longer than %d bytes", flow.ErrInvalid, maxNameBytes)
	case !isPlainText(id) || strings.Contains(id, step.IDSeparator):
		return "", fmt.Errorf("%w id %q: it must be text with no control character and no %q", flow.ErrInvalid, id, step.IDSeparator)
	case strings.Trim(id, "./ ") == "": // a URL could not name it
		return "", fmt.Errorf("%w id %q: it needs more than dots, slashes and spaces", flow.ErrInvalid, id)
	}
	return id, nil
}

// CheckActor refuses a name that a history or a list could not hold as it is.
func CheckActor(name string) error {
	if len(name) > maxNameBytes || !isPlainText(name) {
		return fmt.Errorf("%w actor %.40q: it must be at most %d bytes of text with no control character", flow.ErrInvalid, name, maxNameBytes)
	}
	return nil
}
