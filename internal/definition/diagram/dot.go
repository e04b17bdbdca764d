package diagram

import (
	"fmt"
	"strings"

	"github.com/stride/stride/internal/definition/graph"
)

// DOT returns the workflow as a graph for Graphviz.
func DOT(g *graph.Graph) string {
	p := draw(g)
	var out strings.Builder
	fmt.Fprintf(&out, "digraph %s {\n", dotLabel(g.Name))
	dotBlock(&out, &p.top, "  ")
	for _, a := range p.arrows {
		style := ""
		if a.detour {
			style = ", style=dashed"
		}
		fmt.Fprintf(&out, "  %s -> %s [label=%s%s]\n", a.from, a.to, dotLabel(a.label), style)
	}
	out.WriteString("}\n")
	return out.String()
}

func dotBlock(out *strings.Builder, b *block, indent string) {
	for _, box := range b.boxes {
		fmt.Fprintf(out, "%s%s [label=%s, %s]\n", indent, box.id, dotLabel(box.lines...), box.shape.dot)
	}
	for _, inner := range b.blocks {
		fmt.Fprintf(out, "%ssubgraph %s {\n%[1]s  label=%[3]s\n", indent, inner.id, dotLabel(inner.title))
		dotBlock(out, inner, indent+"  ")
		fmt.Fprintf(out, "%s}\n", indent)
	}
}

// Graphviz reads HTML entities even in a quoted label.
var dotEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

func dotLabel(lines ...string) string { return label(dotEscaper.Replace, `\n`, lines...) }
