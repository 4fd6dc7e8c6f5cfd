// Command tabwarden lets a person and several AI agents share one Chrome.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"tabwarden/agent/model/plain"
)

// version is set by the linker in a release.
var version string

// exit is an outcome that has been reported already, and only needs its exit code.
type exit int

func (e exit) Error() string { return fmt.Sprint("exit code ", int(e)) }

const (
	exitNo     exit = 1
	exitMisuse exit = 2
)

// misuse is a mistake in the command line, found after cobra has accepted it.
type misuse struct{ error }

func misusef(format string, args ...any) error { return misuse{fmt.Errorf(format, args...)} }

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	c := &cli{}
	cmd, err := c.root().ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exit](err); ok {
		return int(code)
	}
	for line := range strings.Lines("tabwarden: " + err.Error()) {
		fmt.Fprintln(os.Stderr, plain.Line(strings.TrimRight(line, "\n"), 2000))
	}
	if _, ok := errors.AsType[misuse](err); ok || !c.started {
		fmt.Fprintf(os.Stderr, "See `%s --help`.\n", cmd.CommandPath())
		return int(exitMisuse)
	}
	return int(exitNo)
}

func (c *cli) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "tabwarden",
		Short: "Share one Chrome between you and several AI agents",
		Example: `  tabwarden install          start the agent now and at each login
  tabwarden setup --apply    give each Claude chat its own tabs
  tabwarden status`,
		Version:       release(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	cobra.EnableCommandSorting = false
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"For agents:", []*cobra.Command{c.withPrivate(c.mcp()), c.withPrivate(c.exec()), c.withPrivate(c.endpoint()), c.setup(), c.hook(), c.guide(), c.ask(), c.gate0(), c.verdicts()}},
		{"Tabs and sessions:", append(c.tabCommands(), c.dashboard(), c.screenshot(), c.pause(), c.resume(), c.done(), c.sites(), c.tidy(), c.activity())},
		{"Health:", c.healthCommands()},
		{"The agent:", append(c.serviceCommands(), c.run(), c.quit(), c.version())},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	c.addProfileFlags(root)
	return root
}

func release() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	} else if version == "" {
		return "devel"
	}
	return version
}
