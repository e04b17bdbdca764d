package cli

import (
	"fmt"

	"github.com/stride/stride/internal/engine"
)

type versionCommand struct{}

func (versionCommand) Run(t *terminal) error {
	_, err := fmt.Fprintln(t.out, engine.Version())
	return err
}
