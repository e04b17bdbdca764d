package process

import (
	"errors"
	"time"

	"github.com/stride/stride/internal/definition/graph"
)

// Keeping says what becomes of finished runs.
type Keeping struct {
	ArchiveURL   string `env:"STRIDE_ARCHIVE_URL" placeholder:"URL" help:"The postgres:// URL of a database to which finished runs move."`
	ArchiveAfter Period `env:"STRIDE_ARCHIVE_AFTER" placeholder:"DURATION" help:"How long a finished run stays in Redis before it moves (default: 1m)."`
	Retention    Period `env:"STRIDE_RETENTION" placeholder:"DURATION" help:"How long after its end a run is deleted, such as 90d (default: never)."`
}

// Period is a duration as a definition writes it, so it may be in days. It is 0
// only if it is not set.
type Period struct{ time.Duration }

// UnmarshalText is called by kong.
func (p *Period) UnmarshalText(text []byte) (err error) {
	if len(text) == 0 {
		return nil
	}
	if p.Duration, err = graph.ParseDuration(string(text)); err == nil && p.Duration <= 0 {
		return errors.New("it must be more than 0s; leave it unset for the default")
	}
	return err
}
