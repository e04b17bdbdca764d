package docs

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/stride/stride/internal/config/process"
	"github.com/stride/stride/internal/testkit/manualtest"
)

var update = flag.Bool("update", false, "write reference.md and schema/openapi.json")

func TestTheReferenceComesFromTheCode(t *testing.T) {
	var page strings.Builder
	page.WriteString("# Reference\n\n`go test ./docs -update` writes this page from the code. Each setting is a variable and a flag.\n")
	writeSettings(&page, "Scheduler", new(process.SchedulerSettings))
	writeSettings(&page, "Worker", new(process.WorkerSettings))
	writeCalls(t, &page)
	checkGenerated(t, "docs/reference.md", page.String())
}

// checkGenerated takes a path from the repository's root.
func checkGenerated(t *testing.T, file, want string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path.Join("..", file), []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if manualtest.Read(t, file) != want {
		t.Errorf("%s is out of date: run go test ./docs -update", file)
	}
}

var cell = strings.NewReplacer("|", `\|`, "<", "&lt;", "$STRIDE", "STRIDE", "\n", " ").Replace

func writeSettings(page *strings.Builder, program string, settings any) {
	fmt.Fprintf(page, "\n## %s\n\n| Variable | Flag | Default | Meaning |\n|---|---|---|---|\n", program)
	for _, f := range kong.Must(settings).Model.Flags {
		if f.Name != "help" && f.Name != "version" {
			fmt.Fprintf(page, "| %s | `--%s` | %s | %s |\n", code(f.Envs...), f.Name, code(f.Default), cell(f.Help))
		}
	}
}

func code(names ...string) string {
	if joined := strings.Join(names, "`, `"); joined != "" {
		return "`" + joined + "`"
	}
	return ""
}

type schema struct {
	Ref        string `json:"$ref"`
	Properties map[string]json.RawMessage
}

type operation struct {
	Summary     string
	Parameters  []struct{ Name, In string }
	RequestBody struct {
		Content map[string]struct{ Schema schema }
	}
}

func writeCalls(t *testing.T, page *strings.Builder) {
	var document struct {
		Paths      map[string]map[string]operation
		Components struct{ Schemas map[string]schema }
	}
	if err := json.Unmarshal(openAPIDocument(t), &document); err != nil || len(document.Paths) == 0 {
		t.Fatalf("the OpenAPI document has no paths: %v", err)
	}
	page.WriteString("\n## HTTP API\n\n[The API's page](api.md) explains these, and `GET /openapi.json` has every schema.\n\n| Call | Does | Query | Body |\n|---|---|---|---|\n")
	for _, route := range slices.Sorted(maps.Keys(document.Paths)) {
		for _, method := range slices.Sorted(maps.Keys(document.Paths[route])) {
			call := document.Paths[route][method]
			var query []string
			for _, p := range call.Parameters {
				if p.In == "query" {
					query = append(query, p.Name)
				}
			}
			body := call.RequestBody.Content["application/json"].Schema
			if body.Ref != "" {
				body = document.Components.Schemas[path.Base(body.Ref)]
			}
			fmt.Fprintf(page, "| `%s %s` | %s | %s | %s |\n", strings.ToUpper(method), route, cell(call.Summary), code(query...), code(slices.Sorted(maps.Keys(body.Properties))...))
		}
	}
}
