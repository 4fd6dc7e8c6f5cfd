package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"tabwarden/agent/home/config"
	"tabwarden/agent/selftest"
)

// selftest is not made by c.command, which would create the real home.
func (c *cli) selftest() *cobra.Command {
	var service bool
	cmd := c.withJSON(&cobra.Command{
		Use:   "selftest",
		Short: "Try the promises on this machine, with a throwaway Chrome",
		Long: `Try the promises on this machine, with a throwaway Chrome

It takes under two minutes, and leaves your own home, profile, Chrome and service alone.
Keep your hands off the window that it opens. Exits 0 if no check fails.`,
		Example: "  tabwarden selftest\n  tabwarden selftest --service > report.txt",
		Args:    cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c.started = true
			return c.runSelftest(cmd.Context(), service)
		},
	})
	cmd.Flags().BoolVar(&service, "service", false, "also install, kill, restart and uninstall a service, under a name of its own")
	return cmd
}

func (c *cli) runSelftest(ctx context.Context, service bool) error {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // A closed pipe must not end us before the clean-up.
	report, err := selftest.Run(ctx, selftest.Options{
		Job: c.service(), Service: service, Chrome: chosenChrome(),
		Progress: func(step, steps int, name string) { say("[%d/%d] %s", step, steps, name) },
	})
	if err != nil {
		return err
	}
	return answer(report.Pass, c.report(report, func(w io.Writer) { fmt.Fprint(w, report) }))
}

// chosenChrome reads the real home's settings, so that the Chrome that is tried is the one that is used.
func chosenChrome() config.Chrome {
	var settings config.Config
	home, err := config.LocateHome()
	if err == nil {
		settings, err = home.Config()
	}
	if err != nil {
		say("tabwarden: trying the Chrome that is found by default, since your settings cannot be read: %v", err)
	}
	return settings.Chrome
}
