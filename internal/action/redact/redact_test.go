package redact_test

import (
	"encoding/base64"
	"html"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stride/stride/internal/action/redact"
	"github.com/stride/stride/internal/jsonx"
)

func TestText(t *testing.T) {
	for _, c := range []struct{ secret, text, want string }{
		{"hunter2", "a hunter2, hunter2", "a [redacted], [redacted]"},
		{"a%41/bcdefg", `a%41\/bcdefg`, "[redacted]"},
		{"open sesame", "pw=open+sesame&x=%20", "pw=[redacted]&x=%20"},
		{"pässwörd😀", `p\u00e4ssw&ouml;rd\ud83d\ude00`, "[redacted]"},
		{"hunter2", `100% \ud83d & \`, `100% \ud83d & \`},
		{"Zürich-9/pw", "p=Z%FCrich-9%2Fpw Z\uFFFDrich-9/pw", "p=[redacted] [redacted]"},
		{"admin", "admin", "admin"},
		{"123456", "123456", "123456"},
		{"", "text", "text"},
	} {
		if got := redact.New(c.secret).Text(c.text); got != c.want {
			t.Errorf("%q in %q: got %q", c.secret, c.text, got)
		}
	}
}

func TestASecretInsideLongerBase64(t *testing.T) {
	for _, user := range []string{"a", "al", "ann"} {
		got := redact.New("hunter2hunter2").Text(base64.StdEncoding.EncodeToString([]byte(user + ":hunter2hunter2\n")))
		if !strings.Contains(got, redact.Mark) || len(got) > len(redact.Mark)+10 {
			t.Errorf("%s: %s", user, got)
		}
	}
}

func TestJSONStaysJSON(t *testing.T) {
	r := redact.New("newsecret", "1234567890", "othersecret")
	for value, want := range map[string]string{
		`{"b":1234567890,"a":[1.10,"\u00e9"]}`: `{"b":"[redacted]","a":[1.10,"\u00e9"]}`,
		`["\newsecret"]`:                       `["\newsecret"]`,
		`{"newsecret":1,"othersecret":2}`:      `"{\"[redacted]\":1,\"[redacted]\":2}"`,
	} {
		if got := r.JSON([]byte(value)); string(got) != want {
			t.Errorf("%s: got %s", value, got)
		}
	}
}

func TestAnySecretInTwoLayersOfEscapes(t *testing.T) {
	escapes := rapid.SampledFrom([]func(string) string{
		url.PathEscape, html.EscapeString, strings.Clone, func(s string) string { return string(jsonx.String(s)) },
	})
	rapid.Check(t, func(t *rapid.T) {
		secret := "CORE" + rapid.StringMatching(`[ -~é]{4,20}`).Draw(t, "secret") + "x"
		text := escapes.Draw(t, "outer")(escapes.Draw(t, "inner")(secret))
		if got := redact.New(secret).Text(text); strings.Contains(got, "CORE") {
			t.Errorf("%q became %q", text, got)
		}
	})
}
