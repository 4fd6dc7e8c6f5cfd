package fence

import (
	"bytes"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"tabwarden/agent/model"
	"tabwarden/agent/model/plain"

	"github.com/tidwall/gjson"
)

// The most of a write's body that an ask shows.
const (
	maxFields = 50
	maxValue  = 300
	hidden    = "••••••"
)

// secretName matches the names of fields that hold a secret, even where the page does not say so.
var secretName = regexp.MustCompile(`(?i)pass(w|$|[^a-z]|code|phrase)|pwd|secret|token|csrf|(^|[^a-z])(pw|pin|otp|cvv|cvc)($|[^a-z])`)

// fieldsOf reads a request's form or JSON for the person to see. It hides the fields that have these names.
func fieldsOf(p paused, passwords []string) (fields []model.Field) {
	var body []byte
	for _, entry := range p.Request.PostDataEntries {
		body = append(body, entry.Bytes...)
	}
	count := 0
	add := func(name, value string) {
		own := name[strings.LastIndex(name, ".")+1:]
		if value != "" && (secretName.MatchString(name) || slices.Contains(passwords, name) || slices.Contains(passwords, own)) {
			value = hidden
		}
		if count++; count <= maxFields {
			fields = append(fields, model.Field{Name: plain.Line(name, 100), Value: plain.Line(value, maxValue)})
		}
	}
	headers := http.Header{}
	for name, value := range p.Request.Headers {
		headers.Set(name, value)
	}
	switch kind, params, _ := mime.ParseMediaType(headers.Get("Content-Type")); {
	case len(body) == 0:
	case kind == "multipart/form-data":
		addParts(multipart.NewReader(bytes.NewReader(body), params["boundary"]), add)
	case gjson.ValidBytes(body) && bytes.ContainsAny(body[:1], "{["):
		addJSON("", gjson.ParseBytes(body), add)
	case kind == "application/x-www-form-urlencoded":
		for pair := range strings.SplitSeq(string(body), "&") { // In the form's own order.
			values, _ := url.ParseQuery(strings.ReplaceAll(pair, ";", "%3B"))
			for name := range values {
				add(name, values.Get(name))
			}
		}
	default:
		add("(body)", fmt.Sprintf("%d bytes that are no form", len(body)))
	}
	if count > maxFields {
		fields = append(fields, model.Field{Name: "(more)", Value: fmt.Sprintf("%d fields are not shown", count-maxFields)})
	}
	return fields
}

func addParts(parts *multipart.Reader, add func(name, value string)) {
	for {
		part, err := parts.NextPart()
		if err != nil {
			return
		}
		value, _ := io.ReadAll(io.LimitReader(part, 8*maxValue)) // It is only shown.
		if part.FileName() != "" {
			value = []byte("the file " + part.FileName())
		}
		add(part.FormName(), string(value))
	}
}

func addJSON(name string, value gjson.Result, add func(name, value string)) {
	if value.Type != gjson.JSON || len(name) > 100 {
		add(name, value.String())
		return
	}
	for key, inner := range value.ForEach {
		addJSON(strings.TrimPrefix(name+"."+key.String(), "."), inner, add)
	}
}
