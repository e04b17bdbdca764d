package docs

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stride/stride/internal/server/api"
)

// The console's types are generated from this copy.
func TestTheOpenAPIDocumentComesFromTheCode(t *testing.T) {
	var document bytes.Buffer
	if err := json.Indent(&document, openAPIDocument(t), "", "  "); err != nil {
		t.Fatal(err)
	}
	checkGenerated(t, "schema/openapi.json", document.String()+"\n")
}

func openAPIDocument(t *testing.T) []byte {
	const token = "a-token-for-this-test-only"
	request, answer := httptest.NewRequest(http.MethodGet, "/openapi.json", nil), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+token)
	api.New(t.Context(), token, slog.New(slog.DiscardHandler)).ServeHTTP(answer, request)
	if answer.Code != http.StatusOK {
		t.Fatalf("%d: %s", answer.Code, answer.Body)
	}
	return answer.Body.Bytes()
}
