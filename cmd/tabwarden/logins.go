package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"tabwarden/agent/api"
	"tabwarden/agent/browser/logins"
)

func (c *cli) backup() *cobra.Command {
	var request api.BackUp
	cmd := c.withJSON(c.command("backup",
		"Take a snapshot of the logins now\n\nIt has the cookies, saved passwords, local storage and IndexedDB. Chrome keeps running.\nThe agent takes one a day, and keeps the last seven.",
		"tabwarden backup", cobra.NoArgs,
		func(ctx context.Context, _ []string) error {
			taken, err := api.Do(ctx, c.anyway(ctx), request)
			if err != nil {
				return err
			}
			return c.report(taken, func(w io.Writer) {
				row(w, fmt.Sprintf("Snapshot %d", taken.ID), describeSnapshot(taken))
				row(w, "Folder", taken.Path)
				for _, site := range taken.LeftOut {
					row(w, "Left out", filepath.Base(site))
				}
			})
		}))
	cmd.Flags().BoolVar(&request.AcceptLoss, "accept-loss", false, "end the problem logins_lost, and keep the profile as it is")
	return cmd
}

func (c *cli) restore() *cobra.Command {
	return c.withJSON(c.command("restore [SNAPSHOT]",
		"List the snapshots of the logins, or go back to one\n\nChrome restarts with the same tabs. The present profile is moved aside.",
		"tabwarden restore\ntabwarden restore 12", cobra.MaximumNArgs(1),
		func(ctx context.Context, args []string) error {
			if len(args) == 0 {
				return c.listSnapshots()
			}
			id, err := strconv.Atoi(args[0])
			if err != nil || id <= 0 {
				return misusef("%q is not the number of a snapshot: `tabwarden restore` lists them", args[0])
			}
			result, err := api.Do(ctx, c.anyway(ctx), api.Restore{Snapshot: id})
			if err != nil {
				return err
			}
			return c.report(result, func(w io.Writer) {
				row(w, "Done", strings.Join(result.Done, ""))
				printProblems(w, result.Problems)
			})
		}))
}

func (c *cli) listSnapshots() error {
	settings, err := c.home.ConfigOf(c.profile)
	if err != nil {
		return err
	}
	all, err := logins.KeeperOf(c.home.Of(c.profile), settings.Chrome.Profile).List()
	if err != nil {
		return err
	}
	type checked struct {
		logins.Snapshot
		Good bool `json:"good"`
	}
	list := []checked{}
	for _, s := range all {
		list = append(list, checked{s, s.Check() == nil})
	}
	return c.report(map[string]any{"snapshots": list}, func(w io.Writer) {
		if len(list) == 0 {
			row(w, "There are no snapshots yet. `tabwarden backup` takes one.")
		}
		for _, s := range list {
			about := "damaged"
			if s.Good {
				about = describeSnapshot(s.Snapshot)
			}
			row(w, strconv.Itoa(s.ID), about)
		}
	})
}

func describeSnapshot(s logins.Snapshot) string {
	return fmt.Sprintf("%s, %s, %.1f MB", s.Time.Local().Format("Mon 2 Jan 15:04"), count(s.Cookies, "cookie"), float64(s.Bytes)/(1<<20))
}
