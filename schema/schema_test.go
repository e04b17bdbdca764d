package schema_test

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/schema"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// validator returns a function that checks JSON against the schema.
func validator(t *testing.T) func([]byte) error {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema.Workflow))
	must(t, err)
	compiler := jsonschema.NewCompiler()
	must(t, compiler.AddResource("workflow.schema.json", document))
	compiled, err := compiler.Compile("workflow.schema.json")
	must(t, err)
	return func(definition []byte) error {
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(definition))
		must(t, err)
		return compiled.Validate(value)
	}
}

func withNode(fields string) string { return "name: w\nstart: a\nnodes: {a: {" + fields + "}}\n" }

var minimal = withNode("type: end")

// offered returns what the compiler lists in place of the word "unheard-of".
func offered(t *testing.T, source string) []string {
	t.Helper()
	_, err := flow.Parse([]byte(source))
	if err == nil {
		t.Fatalf("accepted:\n%s", source)
	}
	match := regexp.MustCompile(`"unheard-of" \(want one of (.*)\)`).FindStringSubmatch(err.Error())
	if match == nil {
		t.Fatal(err)
	}
	return slices.Sorted(strings.SplitSeq(match[1], ", "))
}

// part is as much of a schema as the tests read.
type part struct {
	Description string
	Enum        []string
	Properties  map[string]part
	Then, Else  *part
	Definitions map[string]part
}

func TestFieldsAreTheCompilersAndDescribed(t *testing.T) {
	var root part
	must(t, json.Unmarshal(schema.Workflow, &root))
	delete(root.Properties, "$schema")
	parts := root.Definitions
	objects := map[string]part{
		minimal + "unheard-of: 1":                               root,
		minimal + "schedule: {unheard-of: 1}":                   parts["schedule"],
		minimal + "on_end: {unheard-of: 1}":                     parts["onEnd"],
		minimal + "calendars: {c: {unheard-of: 1}}":             parts["calendar"],
		withNode("type: approval, rule: {unheard-of: 1}"):       parts["quorum"],
		withNode("type: approval, remind: {unheard-of: 1}"):     parts["remind"],
		withNode("type: approval, escalate: [{unheard-of: 1}]"): parts["escalation"],
		withNode("type: action, retry: {unheard-of: 1}"):        parts["retry"],
		withNode("type: signal, deadline: {unheard-of: 1}"):     parts["deadline"],
		withNode("type: signal, next: [{unheard-of: 1}]"):       *parts["case"].Then,
		withNode("type: parallel, branches: [{unheard-of: 1}]"): *parts["branch"].Then,
	}
	for _, nodeType := range offered(t, withNode("type: unheard-of")) {
		objects[withNode("type: "+nodeType+", unheard-of: 1")] = parts[nodeType]
	}
	for source, object := range objects {
		if got, want := slices.Sorted(maps.Keys(object.Properties)), offered(t, source); !slices.Equal(got, want) {
			t.Errorf("%s\nthe schema has %v, and the compiler %v", source, got, want)
		}
		for name, field := range object.Properties {
			if field.Description == "" {
				t.Errorf("%s\n%s has no description", source, name)
			}
		}
	}
	for source, field := range map[string]part{
		withNode("type: unheard-of"):                 parts["node"].Properties["type"],
		withNode("type: end, status: unheard-of"):    parts["end"].Properties["status"],
		withNode("type: approval, rule: unheard-of"): *parts["rule"].Else,
		minimal + "schedule: {overlap: unheard-of}":  parts["schedule"].Properties["overlap"],
	} {
		if got, want := slices.Sorted(slices.Values(field.Enum)), offered(t, source); !slices.Equal(got, want) {
			t.Errorf("%s\nthe schema allows %v, and the compiler %v", source, got, want)
		}
	}
}

// sectionBreak parts the definitions in Markdown, archives and transcripts.
var sectionBreak = regexp.MustCompile("(?m)^(```.*|-- .* --|=== .*|----)\n")

func TestEveryValidDefinitionInTheRepositoryPasses(t *testing.T) {
	validate, found := validator(t), 0
	must(t, filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && slices.Contains([]string{".git", "node_modules"}, entry.Name()) && entry.IsDir() {
			return fs.SkipDir
		}
		if err != nil || !slices.Contains([]string{".yaml", ".yml", ".json", ".md", ".txt", ".txtar"}, filepath.Ext(path)) {
			return err
		}
		content, err := os.ReadFile(path)
		for _, section := range sectionBreak.Split(string(content), -1) {
			// The compiler's transcripts leave out the name and the start.
			for _, source := range []string{section, section + "name: w\nstart: a\n"} {
				if workflow, err := flow.Parse([]byte(source)); err == nil {
					found++
					if err := validate(workflow.Definition()); err != nil {
						t.Errorf("%s: %v", path, err)
					}
				}
			}
		}
		return err
	}))
	if found < 30 {
		t.Errorf("found only %d definitions", found)
	}
}

func TestSchemaAndCompilerAgree(t *testing.T) {
	validate := validator(t)
	check := func(source string, valid bool) {
		definition, err := yaml.YAMLToJSON([]byte(source))
		must(t, err)
		_, byCompiler := flow.Parse([]byte(source))
		if bySchema := validate(definition); (bySchema == nil) != valid || (byCompiler == nil) != valid {
			t.Errorf("%s\nthe schema says %v\nthe compiler says %v", source, bySchema, byCompiler)
		}
	}
	check(minimal+"$schema: ./workflow.schema.json", true)
	check(withNode(`type: action, action: "账单:a/b", timeout: 1H 30m, set: {金额: 1}, next: [a]`), true)
	for _, source := range []string{
		"name: w\nstart: a", "name: w\nstart: a\nnodes: {}", "name: w\nstart: a\nnodes: [{type: end}]",
		strings.Replace(minimal, "name: w", "name: my flow", 1),
		minimal + "steps: {}", minimal + "stages: [x, x]", minimal + `schedule: "@daily"`,
		minimal + `schedule: {cron: "9 * *"}`, minimal + `schedule: {cron: "@daily", timezone: Local}`,
		minimal + "on_end: {to: x}", minimal + "calendars: {c: {days: []}}", minimal + "calendars: {c: {days: [mo]}}",
		minimal + "calendars: {c: {hours: 9-5}}",
	} {
		check(source, false)
	}
	for _, fields := range []string{
		"next: a", "type: acton", "type: end, next: a", "type: end, status: done",
		"type: action", "type: action, action: x, nxet: a", "type: action, action: x, timeout: 30",
		"type: action, action: x, timeout: 2 weeks", "type: action, action: x, retry: 3",
		"type: action, action: x, retry: {attempts: 0}", "type: action, action: x, set: {result: 1}",
		"type: action, action: x, set: {a-b: 1}", "type: action, action: x, queue: scheduler",
		"type: condition", "type: condition, next: []", "type: condition, next: {when: x, to: a}",
		"type: condition, next: [{when: x}]", "type: condition, next: a, timeout: 1s",
		"type: approval, assignees: [managers]", `type: approval, assignees: "user:x", allow_self: "yes"`,
		"type: timer", `type: timer, after: 1s, until: "${x}"`, "type: merge, wait: some",
		"type: parallel, branches: [a]", "type: parallel, merge: a, each: items, as: x, branch: a",
		"type: signal, deadline: 2h", "type: signal, deadline: {after: 2h}",
		"type: notify", "type: notify, channel: c, set: {x: 1}", "type: notify, channel: c, to: [1]",
		"type: action, action: notify", "type: condition, func: notify, next: a",
		`type: approval, assignees: "${x}", rule: quorum`, `type: approval, assignees: "${x}", rule: {quorum: 101}`,
		`type: approval, assignees: "${x}", remind: {every: 1h}`, `type: approval, assignees: "${x}", escalate: [{after: 1h}]`,
		"type: workflow", "type: workflow, workflow: x, with: order",
	} {
		check(withNode(fields), false)
	}
}
