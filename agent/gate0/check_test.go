package gate0

import (
	"encoding/json"
	"errors"
	"testing"

	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
)

func TestCheck(t *testing.T) {
	group := func(title, color string) func(*Facts) {
		return func(f *Facts) { f.Strip.Tabs[0].Group = model.Group{Title: title, Color: color} }
	}
	for name, c := range map[string]struct {
		change func(*Facts)
		req    Request
		want   proof.Reason
	}{
		"all is well":                    {want: proof.OK},
		"no facts":                       {change: func(f *Facts) { *f = Facts{} }, want: proof.ChromeDown},
		"a fault":                        {change: func(f *Facts) { f.Fault = proof.ExtensionDown }, want: proof.ExtensionDown},
		"frozen":                         {change: func(f *Facts) { f.Fault = proof.ChromeFrozen }, want: proof.ChromeFrozen},
		"a fault that says ok":           {change: func(f *Facts) { f.Fault = proof.OK }, want: proof.AgentUnreachable},
		"another lock holder":            {change: func(f *Facts) { f.LockPID++ }, want: proof.WrongChrome},
		"no lock":                        {change: func(f *Facts) { f.LockPID = 0 }, want: proof.WrongChrome},
		"another machine":                {change: func(f *Facts) { f.MachineID = "there" }, want: proof.WrongHost},
		"no machine ids":                 {change: func(f *Facts) { f.MachineID, f.PinnedMachineID = "", "" }, want: proof.WrongHost},
		"no window":                      {change: func(f *Facts) { f.Strip = model.Strip{} }, want: proof.NoWindow},
		"no group":                       {change: group("", ""), want: proof.FrontTabNotOwned},
		"the other window":               {change: func(f *Facts) { f.Strip.FocusedWindow++ }, want: proof.FrontTabNotOwned},
		"any colour":                     {change: group("Claude", "orange"), want: proof.OK},
		"the session's group":            {req: Request{Session: "research"}, want: proof.OK},
		"another session":                {req: Request{Session: "default"}, want: proof.FrontTabNotOwned},
		"a session needs yellow":         {change: group(research.Title, "red"), req: Request{Session: "research"}, want: proof.FrontTabNotOwned},
		"a session over groups":          {req: Request{Session: "research", Groups: []string{"Robots"}}, want: proof.OK},
		"other groups":                   {req: Request{Groups: []string{"Robots"}}, want: proof.FrontTabNotOwned},
		"all three match":                {req: Request{Title: "Inb", URL: "https://mail.test", Tab: 1}, want: proof.OK},
		"another title":                  {req: Request{Title: "Sent", Tab: 1, NoRecover: true}, want: proof.FrontTabMismatch},
		"another address":                {req: Request{URL: "https://bank.test", NoRecover: true}, want: proof.FrontTabMismatch},
		"another tab":                    {req: Request{Tab: 2, NoRecover: true}, want: proof.FrontTabMismatch},
		"a tab of another Chrome":        {req: Request{Tab: 99}, want: proof.WrongChrome},
		"a short label":                  {change: group("· research", "yellow"), want: proof.OK},
		"an error page":                  {change: page(1, Failed), want: proof.PageNotReady},
		"a crashed tab":                  {change: page(1, Crashed), want: proof.PageNotReady},
		"a page that is still loading":   {change: page(1, Loading), want: proof.OK},
		"another tab's error":            {change: page(2, Failed), want: proof.OK},
		"an incognito window":            {change: func(f *Facts) { f.Covered = true }, want: proof.ForeignWindow},
		"the tab's session is paused":    {change: func(f *Facts) { f.Paused = []string{"research"} }, want: proof.Paused},
		"another is paused":              {change: func(f *Facts) { f.Paused = []string{"shop"} }, want: proof.OK},
		"all are paused":                 {change: func(f *Facts) { f.PausedAll = true }, want: proof.Paused},
		"typing, with nothing to change": {change: func(f *Facts) { f.Typing = true }, req: Request{Tab: 1}, want: proof.OK},
		"a mistake":                      {req: Request{Mistake: errors.New("--url is empty")}, want: proof.Misuse},
		"no groups":                      {req: Request{Groups: []string{}}, want: proof.BadConfig},
		"a bad session name":             {req: Request{Session: "a/b"}, want: proof.BadConfig},
		"an address with no scheme":      {req: Request{URL: "mail.test"}, want: proof.BadConfig},
	} {
		t.Run(name, func(t *testing.T) {
			browser := browserWith([]model.Tab{{Title: "Inbox", URL: "https://mail.test/", Group: research}}, []model.Tab{{Title: "Diary"}})
			if c.change != nil {
				c.change(&browser.facts)
			}
			v := expect(t.Context(), t, c.want, browser, c.req)
			same(t, "recovered", v.Recovered, false)
			same(t, "activated", browser.activated, nil)
		})
	}
}

func TestFactsCrossTheSocket(t *testing.T) {
	sent := browserWith([]model.Tab{{Title: "Inbox", Group: claude}}).facts
	sent.Fault, sent.Detail = proof.ChromeFrozen, "no answer"
	data, err := json.Marshal(sent)
	if err != nil {
		t.Fatal(err)
	}
	var got Facts
	if err := json.Unmarshal(data, &got); err != nil {
		t.Fatal(err)
	}
	same(t, "facts", got, sent)
}

func TestDefaultGroups(t *testing.T) {
	groups, err := proof.CompileGroups(proof.DefaultGroups)
	if err != nil {
		t.Fatal(err)
	}
	for want, titles := range map[bool][]string{
		true: {"Claude", "Claude · a", "Claude · my wörk-2", "Claude (MCP)", "⌛Claude", "✅ Claude", "🔔Claude", "⚠️ Claude", "👩🏽‍💻 Claude"},
		false: {
			"", "Claudette", "Notes on Claude", "claude", " Claude", "Claude ", "Claude\n", "Claude · ", "Claude · a/b", "Claude MCP",
			"✅", "✅ Claudette", "✅ Notes on Claude", "1 Claude", "#Claude", "©Claude", "私Claude",
		},
	} {
		for _, title := range titles {
			same(t, "acceptance of "+title, groups.MatchString(title), want)
		}
	}
}

func TestCheckGroups(t *testing.T) {
	if err := proof.CheckGroups([]string{"Robots (v1.2)", "{emoji}Bot {session}"}); err != nil {
		t.Error(err)
	}
	for _, patterns := range [][]string{nil, {""}, {"Claude", " "}, {"{session}"}, {"{emoji}{session}"}, {"Claude {name}"}, {"Claude*"}, {"\xff"}} {
		if proof.CheckGroups(patterns) == nil {
			t.Errorf("%q was accepted", patterns)
		}
	}
}

func TestAddressMatches(t *testing.T) {
	for _, c := range []struct {
		want, tab string
		matches   bool
	}{
		{"https://bank.test", "https://bank.test/", true},
		{"https://bank.test", "https://bank.test/pay?to=1#x", true},
		{"HTTPS://Bank.test:443", "https://me:pw@bank.test/", true},
		{"https://bank.test", "https://evil.test/?x=https://bank.test", false},
		{"https://bank.test", "https://evil.test/@bank.test", false},
		{"https://bank.test", "https://bank.test.evil.test/", false},
		{"https://bank.test", "https://bank.test@evil.test/", false},
		{"https://bank.test", "https://bank.test:8443/", false},
		{"https://bank.test", "http://bank.test/", false},
		{"https://bank.test", "view-source:https://bank.test/", false},
		{"https://bank.test/", "https://bank.test/pay", false},
		{"https://bank.test/pay", "https://bank.test/pay?to=1", true},
		{"https://bank.test/pay", "https://bank.test/payroll", false},
		{"https://bank.test/pay?to=1", "https://bank.test/pay?to=1#x", true},
		{"https://bank.test/pay?to=1", "https://bank.test/pay?to=12", false},
		{"https://bank.test/pay?to=1", "https://bank.test/pay", false},
		{"https://bank.test?to=1", "https://bank.test/?to=1", true},
		{"https://bank.test?to=1", "https://bank.test/pay?to=1", false},
		{"https://bank.test/#a", "https://bank.test/#b", false},
		{"https://bank.test/100%", "https://bank.test/100%", true},
		{"https://bank.test/café", "https://bank.test/caf%C3%A9", true},
		{"https://bank.test/?q=it's two", "https://bank.test/?q=it%27s%20two", true},
		{"https://bank.test/a|b^c#d e", "https://bank.test/a%7Cb%5Ec#d%20e", true},
		{"https://bank.test/a/../pay", "https://bank.test/pay", true},
		{"https://bank.test/a%2Fb", "https://bank.test/a/b", false},
		{"https://bank.test/?", "https://bank.test/?a", false},
		{"https://Bücher.test", "https://xn--bcher-kva.test/a", true},
		{"http://0x7f.1:80/", "http://127.0.0.1/", true},
		{`https://evil.test\@bank.test/`, "https://bank.test/", false},
		{"localhost:3000", "localhost:3000", false},
		{"about:blank#n1", "about:blank#n1", true},
		{"about:blank#n1", "about:blank#n2", false},
		{"file:///a/b", "file:///a/c", false},
	} {
		same(t, c.want+" against "+c.tab, isAddress(c.want) && addressMatches(c.want, c.tab), c.matches)
	}
}
