package cli

import (
	"fmt"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/diagram"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/schema"
)

type graphCommand struct {
	File   string `arg:"" help:"A definition in YAML or JSON."`
	Format string `enum:"mermaid,dot" default:"mermaid" help:"Either mermaid, or dot for Graphviz."`
}

func (c *graphCommand) Run(t *terminal) error {
	workflow, err := flow.ParseFile(c.File)
	if err != nil {
		return err
	}
	draw := diagram.Mermaid
	if c.Format == "dot" {
		draw = diagram.DOT
	}
	text := draw(graph.Of(workflow))
	if t.json {
		return emitValue(t, map[string]string{"format": c.Format, "diagram": text})
	}
	fmt.Fprint(t.out, text) // its labels hold only printable text
	return nil
}

type schemaCommand struct{}

func (*schemaCommand) Run(t *terminal) error {
	fmt.Fprintf(t.out, "%s", schema.Workflow)
	return nil
}
