package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"sync"

	"github.com/danielgtaylor/huma/v2"
)

const documentPath = "/openapi.json"

func newDocument() *huma.OpenAPI {
	schemas := huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)
	schemas.RegisterTypeAlias(reflect.TypeFor[huma.ErrorModel](), reflect.TypeFor[problemDetails]())
	header := func(name, description string) *huma.Param {
		return &huma.Param{Name: name, In: "header", Description: description, Schema: &huma.Schema{Type: huma.TypeString}}
	}
	return &huma.OpenAPI{
		Info:     &huma.Info{Title: "Stride", Version: "1"},
		Security: []map[string][]string{{"token": {}}},
		Components: &huma.Components{
			Schemas:         schemas,
			SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
			Parameters: map[string]*huma.Param{
				actorHeader:  header(actorHeader, "The person for whom an admin or service token acts."),
				groupsHeader: header(groupsHeader, "That person's groups, separated by commas."),
			},
		},
	}
}

// describe adds what all calls have in common.
func (a *API) describe(op *huma.Operation) {
	if rule := accessTo[op.Method+" "+op.Path]; rule.public {
		op.Security = []map[string][]string{{}}
	} else {
		op.Description = fmt.Sprintf("For the roles %v.", rule.roles)
		for _, header := range []string{actorHeader, groupsHeader} {
			op.Parameters = append(op.Parameters, &huma.Param{Ref: "#/components/parameters/" + header})
		}
	}
	if op.Responses == nil {
		op.Responses = map[string]*huma.Response{}
	}
	op.Responses["default"] = &huma.Response{Description: "A refusal or a failure", Content: content[problemDetails](a, problemType)}
}

func content[T any](a *API, mediaType string) map[string]*huma.MediaType {
	schema := a.huma.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
	return map[string]*huma.MediaType{mediaType: {Schema: schema}}
}

// post describes a command, whose body T may be left out.
func post[T any](a *API, path, id, summary string) huma.Operation {
	return huma.Operation{
		Method: http.MethodPost, Path: path, OperationID: id, Summary: summary,
		RequestBody: &huma.RequestBody{Content: content[T](a, jsonType)},
	}
}

// withBody says that a command's body cannot be left out.
func withBody(op huma.Operation) huma.Operation {
	op.RequestBody.Required = true
	return op
}

func deletion(path, id, summary string) huma.Operation {
	return huma.Operation{Method: http.MethodDelete, Path: path, OperationID: id, Summary: summary}
}

func get(path, id, summary string) huma.Operation {
	return huma.Operation{Method: http.MethodGet, Path: path, OperationID: id, Summary: summary}
}

// addDocument stands in for huma's own route, whose cache is not safe for
// concurrent use.
func (a *API) addDocument() {
	document := sync.OnceValues(func() ([]byte, error) { return json.Marshal(a.huma.OpenAPI()) })
	a.router.HandleFunc("GET "+documentPath, func(w http.ResponseWriter, r *http.Request) {
		data, err := document()
		if err != nil {
			a.problemOf(r.Context(), "openapi", err).write(w)
			return
		}
		w.Header().Set("Content-Type", jsonType)
		_, _ = w.Write(data) // a caller that has gone is no fault
	})
}
