package menu

import (
	"fmt"
	"strconv"
	"strings"

	"tabwarden/agent/api"
	"tabwarden/agent/model"
)

// The answers to an ask for a site.
const (
	AllowLabel  = "Allow for this session"
	RefuseLabel = "No"
)

func siteAskEntry(ask model.Ask, lines, width int) entry {
	show := api.Show{Session: ask.Session, Ask: ask.ID}
	const namesTheSite = 2 // lines
	rows := paragraph("", shortName(ask.Session, width)+" asks to use "+shortName(ask.Site, lineWidth), max(lines, namesTheSite), show)
	return entry{strconv.Itoa(ask.ID), append(rows,
		row{label: indent + AllowLabel, action: api.Done{Ask: ask.ID}},
		row{label: indent + RefuseLabel, action: api.Done{Ask: ask.ID, No: true}},
	)}
}

const onceLabel = "Send this once"

// writeAskEntry leads to the dashboard, which has room for the fields and the picture.
func writeAskEntry(ask model.Ask, lines, width int) entry {
	const namesTheWrite = 3 // lines
	rows := paragraph("", shortName(ask.Session, width)+" asks to send "+ask.Write.String(), max(lines, namesTheWrite), api.OpenDashboard{})
	return entry{strconv.Itoa(ask.ID), append(rows,
		row{label: indent + onceLabel, action: api.Done{Ask: ask.ID}},
		row{label: indent + "Allow writes like this, for this chat", action: api.Done{Ask: ask.ID, Like: true}},
		row{label: indent + RefuseLabel, action: api.Done{Ask: ask.ID, No: true}},
	)}
}

// sitesRow opens the choices about sites that can be undone, if there are any.
func sitesRow(status model.Status) row {
	var counts []string
	if n := len(status.Grants); n > 0 {
		counts = append(counts, fmt.Sprintf("%d allowed", n))
	}
	if n := len(status.KeptOff); n > 0 {
		counts = append(counts, fmt.Sprintf("%d kept off", n))
	}
	return when(len(counts) > 0, row{label: "Sites: " + strings.Join(counts, " · ")})
}

func grantEntry(yes model.Grant, width int) entry {
	return entry{yes.Session + "/" + yes.Site + yes.Writes, []row{{
		label:  "Withdraw " + shortName(yes.Site, nameWidth) + " from " + shortName(yes.Session, width),
		action: api.Withdraw{Session: yes.Session, Site: yes.Site},
	}}}
}

func keptOffEntry(site string) entry {
	return entry{site, []row{{label: "Stop keeping agents off " + shortName(site, nameWidth), action: api.KeepOff{Site: site}}}}
}
