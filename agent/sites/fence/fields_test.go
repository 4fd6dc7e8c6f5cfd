package fence

import (
	"fmt"
	"strings"
	"testing"
)

func TestAnAskShowsTheFieldsButNoPassword(t *testing.T) {
	const part = "--b\r\nContent-Disposition: form-data; name=%s\r\n\r\n%s\r\n"
	for _, c := range []struct{ kind, body, want string }{
		{"application/x-www-form-urlencoded", "credit=9999&note=a+%3Cb%3E;&new_password1=x&f7=x&passenger=Ann", "credit=9999 note=a <b>; new_password1=•••••• f7=•••••• passenger=Ann"},
		{"text/plain", `{"user":{"name":"Ann","f7":"x"},"ids":[3,4]}`, "user.name=Ann user.f7=•••••• ids.0=3 ids.1=4"},
		{"multipart/form-data; boundary=b", fmt.Sprintf(part+part+"--b--", `"pin"`, "1234", `"cv"; filename="cv.pdf"`, ""), "pin=•••••• cv=the file cv.pdf"},
		{"application/octet-stream", "hunter2", "(body)=7 bytes that are no form"},
	} {
		var p paused
		p.Request.Headers = map[string]string{"content-type": c.kind}
		p.Request.PostDataEntries = append(p.Request.PostDataEntries, struct{ Bytes []byte }{[]byte(c.body)})
		var got []string
		for _, field := range fieldsOf(p, []string{"f7"}) {
			got = append(got, field.Name+"="+field.Value)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q", c.kind, got)
		}
	}
}
