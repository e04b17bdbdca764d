package cli

import (
	"fmt"
	"os"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"One of bash, zsh and fish."`
}

// Each script has the shell call stride with the line so far in COMP_LINE.
var completionScripts = map[string]string{
	"bash": "complete -o default -C stride stride",
	"zsh":  "autoload -U +X bashcompinit && bashcompinit\ncomplete -o default -C stride stride",
	"fish": "complete -c stride -a '(env COMP_LINE=(commandline -cp) stride)'",
}

func (c *completionCommand) Run(t *terminal) error {
	_, err := fmt.Fprintln(t.out, completionScripts[c.Shell])
	return err
}

// completeIfAsked answers a shell, and then exits.
func completeIfAsked(parser *kong.Kong) {
	if os.Getenv("COMP_LINE") != "" {
		kongplete.Complete(parser)
	}
}
