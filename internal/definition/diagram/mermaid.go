package diagram

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/stride/stride/internal/definition/graph"
)

// Mermaid returns the workflow as a Mermaid flowchart.
func Mermaid(g *graph.Graph) string {
	p := draw(g)
	var out strings.Builder
	out.WriteString("flowchart TD\n")
	mermaidBlock(&out, &p.top, "  ")
	for _, a := range p.arrows {
		line := "-->"
		if a.detour {
			line = "-.->"
		}
		fmt.Fprintf(&out, "  %s %s|%s| %s\n", a.from, line, mermaidLabel(a.label), a.to)
	}
	return out.String()
}

func mermaidBlock(out *strings.Builder, b *block, indent string) {
	for _, box := range b.boxes {
		fmt.Fprintf(out, "%s%s%s%s%s\n", indent, box.id, box.shape.open, mermaidLabel(box.lines...), box.shape.close)
	}
	for _, inner := range b.blocks {
		fmt.Fprintf(out, "%ssubgraph %s[%s]\n", indent, inner.id, mermaidLabel(inner.title))
		mermaidBlock(out, inner, indent+"  ")
		fmt.Fprintf(out, "%send\n", indent)
	}
}

// mermaidSyntax matches what Mermaid would act on even inside
// quotes, where it reads HTML, Markdown, math, icons and its own directives.
var mermaidSyntax = regexp.MustCompile(strings.Join([]string{
	"[\"#$%&*:;<@[\\\\\\]`|~\u2060]",
	`\b_+|_+\b`,  // emphasis
	`^[-\d]`,     // a list or a rule
	`(?i:www)\.`, // a link
	`direction `, // a statement, wherever it stands
}, "|"))

// Mermaid finds these even when they are written as entities: a line
// break, math, an icon, and its own marks for entities. An invisible joiner parts them.
var mermaidMarks = strings.NewReplacer(`\n`, "\\\u2060n", "$$", "$\u2060$\u2060", ":fa-", ":\u2060fa-", "ﬂ°", "ﬂ\u2060°", "¶ß", "¶\u2060ß")

func mermaidLabel(lines ...string) string { return label(mermaidEscape, "<br>", lines...) }

func mermaidEscape(line string) string {
	return mermaidSyntax.ReplaceAllStringFunc(mermaidMarks.Replace(line), func(match string) string {
		var entities strings.Builder
		for _, r := range match {
			fmt.Fprintf(&entities, "#%d;", r)
		}
		return entities.String()
	})
}
