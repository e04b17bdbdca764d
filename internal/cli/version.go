package cli

import "github.com/stride/stride/internal/engine"

type versionCommand struct{}

func (versionCommand) Run(t *terminal) error {
	t.say("%s", engine.Version())
	return emitValue(t, map[string]string{"version": engine.Version()})
}
