package verdicts

import (
	"encoding/json"
	"strings"
	"testing"

	"tabwarden/agent/model/proof"
)

func pagesOf(pages ...[]proof.Verdict) Pages {
	return func(yield func([]proof.Verdict, error) bool) {
		for _, page := range pages {
			if !yield(page, nil) {
				return
			}
		}
	}
}

func TestWriteJSONIsOneArray(t *testing.T) {
	runs := history()
	for count := range len(runs) + 1 {
		var out strings.Builder
		ok(t, WriteJSON(&out, pagesOf(runs[:count/2], runs[count/2:count], nil)))
		whole, err := json.MarshalIndent(runs[:count], "", "  ")
		ok(t, err)
		same(t, "JSON", out.String(), string(whole)+"\n")
	}
}

func TestWriteTable(t *testing.T) {
	runs := history()
	runs[2].Message = "a\x1b[2J\tb\nc"
	var out strings.Builder
	ok(t, WriteTable(&out, pagesOf(runs)))
	same(t, "table", "\n"+out.String(), `
TIME                 RESULT     REASON      SESSION  PHASE  MS    MESSAGE
2026-03-02 09:30:00  recovered  ok          mail     send   41    activated
2026-03-02 00:00:00  fail       timeout     -        send   5000  late
2026-03-01 23:59:00  fail       bad_config  -        -      0     a [2J b c
2026-03-01 08:00:00  pass       ok          -        -      3     in front
`)
}

func TestWriteCSV(t *testing.T) {
	runs := history()[:2]
	runs[0].Tab.Title = `=HYPERLINK("x",1)`
	runs[0].WaitedMS, runs[0].Command = 12, &proof.Command{ExitCode: 7, DurationMS: 30}
	var out strings.Builder
	ok(t, WriteCSV(&out, pagesOf(runs)))
	same(t, "csv", "\n"+out.String(), `
time,pass,reason,recovered,host,session,phase,duration_ms,attempts,tab_id,tab_title,tab_url,tab_group,message,background,waited_ms,exit_code,command_ms,stopped,profile
2026-03-02T09:30:00+05:45,true,ok,true,mac,mail,send,41,2,8,"'=HYPERLINK(""x"",1)",https://mail.test/,Claude · mail,activated,false,12,7,30,false,
2026-03-02T00:00:00+05:45,false,timeout,false,mac,,send,5000,1,,,,,late,false,0,,,,
`)
}

func TestInert(t *testing.T) {
	for cell, want := range map[string]string{
		"": "", "a-b=c": "a-b=c", "a; b": "a; b",
		"+1": "'+1", "-1": "'-1", "@SUM(1)": "'@SUM(1)", "＝1": "'＝1", "\t=1": "' =1", "\r\n=1": "'  =1", "a;=1": "a;'=1",
	} {
		same(t, cell, inert(cell), want)
	}
}

func TestWriteSummary(t *testing.T) {
	var out strings.Builder
	ok(t, WriteSummary(&out, []Day{
		{"2026-03-02", Counts{Clean: 180, Recovered: 57, Failed: 3, Failures: map[proof.Reason]int{proof.ChromeDown: 1, proof.Timeout: 2}}},
		{"2026-03-01", Counts{Clean: 60}},
	}))
	same(t, "summary", "\n"+out.String(), `
DAY         CLEAN  RECOVERED  FAILED  ░ clean ▒ recovered █ failed  FAILURES
2026-03-02  180    57         3       ░░░░░░░░░░░░░░░░░░▒▒▒▒▒▒█     timeout 2, chrome_down 1
2026-03-01  60     0          0       ░░░░░░                        -
`)
}
