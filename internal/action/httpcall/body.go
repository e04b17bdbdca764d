package httpcall

import (
	"cmp"
	"encoding/json"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/stride/stride/internal/jsonx"
)

const (
	jsonType = "application/json"
	formType = "application/x-www-form-urlencoded"

	// maxFormBytes is needed since each field repeats the names above it.
	maxFormBytes = 4 * jsonx.MaxValueBytes
)

// jsonTypes leaves out those with a value on each line, such as application/x-ndjson.
var jsonTypes = regexp.MustCompile(`[/+.-]json(-[\d.]+|-rpc|-patch)?$`)

// content is what a Content-Type header declares.
type content struct {
	mediaType, charset string
	encoding           encoding.Encoding // Nop for UTF-8, and for a charset that is unknown
}

func contentOf(headers http.Header) content {
	mediaType, parameters, _ := mime.ParseMediaType(headers.Get("Content-Type")) // a bad parameter still leaves the type
	c := content{mediaType, parameters["charset"], encoding.Nop}
	if declared, err := htmlindex.Get(c.charset); err == nil && declared != unicode.UTF8 {
		c.encoding = declared
	}
	return c
}

func (c content) isJSON() bool { return jsonTypes.MatchString(c.mediaType) }

func (c content) encode(text string) (string, error) {
	encoded, err := c.encoding.NewEncoder().String(text)
	if err != nil {
		return "", fmt.Errorf("holds a character that the charset %s lacks", c.charset)
	}
	return encoded, nil
}

// encodeBody sends JSON and says so, unless the headers name another type.
func encodeBody(body json.RawMessage, headers http.Header) (string, error) {
	if body == nil {
		return "", nil
	}
	if headers.Get("Content-Type") == "" {
		headers.Set("Content-Type", jsonType)
		return string(body), nil
	}
	switch c, kind := contentOf(headers), jsonx.Kind(body); {
	case c.isJSON():
		return c.encode(string(body))
	case kind == "string":
		return c.encode(jsonx.Text(body))
	case c.mediaType != formType:
		return "", fmt.Errorf("expected a string, since Content-Type is neither JSON nor a form, got %s", kind)
	case kind != "object":
		return "", fmt.Errorf("expected an object or a string for a form, got %s", kind)
	default:
		f := form{content: c}
		err := f.addMembers("", body)
		return f.text.String(), err
	}
}

// form nests with brackets, as in items[0][price], and leaves out nulls.
type form struct {
	content
	text strings.Builder
}

func (f *form) addMembers(parent string, object json.RawMessage) error {
	for name, value := range jsonx.EachMember(object) {
		if parent != "" {
			if strings.ContainsAny(name, "[]") {
				return fmt.Errorf("%s: the name %q holds a bracket, which a form would read as nesting", parent, name)
			}
			name = parent + "[" + name + "]"
		}
		if err := f.add(name, value); err != nil {
			return err
		}
	}
	return nil
}

func (f *form) add(name string, value json.RawMessage) error {
	switch jsonx.Kind(value) {
	case "null":
	case "object":
		return f.addMembers(name, value)
	case "list":
		items, _ := jsonx.Items(value) // it is clean
		for i, item := range items {
			if err := f.add(name+"["+strconv.Itoa(i)+"]", item); err != nil {
				return err
			}
		}
	default:
		return f.addField(name, jsonx.Text(value))
	}
	return nil
}

func (f *form) addField(name, value string) error {
	encodedName, badName := f.encode(name)
	encodedValue, badValue := f.encode(value)
	if err := cmp.Or(badName, badValue); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if f.text.Len() > 0 {
		f.text.WriteByte('&')
	}
	if f.text.WriteString(url.QueryEscape(encodedName) + "=" + url.QueryEscape(encodedValue)); f.text.Len() > maxFormBytes {
		return fmt.Errorf("as a form it is larger than the limit of %d MiB", maxFormBytes>>20)
	}
	return nil
}
