package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"

	"tabwarden/agent"
	"tabwarden/agent/api"
	"tabwarden/agent/home/config"
	"tabwarden/assets"
	"tabwarden/launchd"
)

func (c *cli) service() launchd.Service {
	program, _ := os.Executable()
	return launchd.Service{
		Binary: program, Home: string(c.home), Version: release(), Icon: assets.AppIcon, LogDir: c.home.Path(config.LogDir),
		Env:  map[string]string{"PATH": os.Getenv("PATH")}, // A service's own would not find the Chrome that this shell does.
		Warn: func(err error) { say("tabwarden: %v", err) },
		Answers: func(ctx context.Context) error {
			_, err := c.askStatus(ctx)
			return err
		},
	}
}

func (c *cli) serviceCommands() []*cobra.Command {
	simple := func(use, help, outcome string, do func(launchd.Service, context.Context) error) *cobra.Command {
		return c.command(use, help, "tabwarden "+use, cobra.NoArgs, func(ctx context.Context, _ []string) error {
			err := do(c.service(), ctx)
			if err == nil {
				say("%s", outcome)
			}
			return err
		})
	}
	return []*cobra.Command{
		c.install(),
		c.command("uninstall", "Remove the service, and keep the profile and the record", "tabwarden uninstall", cobra.NoArgs, c.uninstall),
		simple("start", "Start the service", "The agent is running.", launchd.Service.Start),
		simple("stop", "Stop the service until the next login; Chrome keeps running", "The service has stopped.", launchd.Service.Stop),
		simple("restart", "Restart the service; Chrome keeps running", "The agent has restarted.", launchd.Service.Restart),
		c.selftest(),
	}
}

func (c *cli) install() *cobra.Command {
	var dryRun bool
	cmd := c.withJSON(c.command("install", "Run the agent now and at each login; run it again to upgrade",
		"tabwarden install\ntabwarden install --dry-run", cobra.NoArgs,
		func(ctx context.Context, _ []string) error {
			plan, err := c.service().Plan()
			if err == nil && !dryRun {
				err = c.service().Install(ctx)
			}
			if err != nil {
				return err
			}
			if dryRun && !c.json {
				_, err := fmt.Print(plan)
				return err
			}
			return c.report(plan, func(w io.Writer) {
				row(w, "The agent is running. To use it from Claude Code and Claude Desktop, run `tabwarden setup --apply`.")
				row(w, "For Claude Code alone: "+c.codeEntry().Line())
			})
		}))
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "print the files and commands, and change nothing")
	return cmd
}

func (c *cli) uninstall(ctx context.Context, _ []string) error {
	if err := c.service().Uninstall(ctx); err != nil {
		return err
	}
	fmt.Println("The service is removed. These are left as they were:")
	if settings, err := c.home.Config(); err == nil {
		fmt.Println("  the profile:", settings.Chrome.Profile)
	}
	fmt.Println("  the record: ", c.home.Path(config.RecordFile))
	fmt.Println("  the home:   ", c.home)
	return nil
}

func (c *cli) run() *cobra.Command {
	options := agent.Options{Version: release()}
	cmd := c.command("run", "Run the agent in the foreground", "tabwarden run\ntabwarden run --no-menu", cobra.NoArgs,
		func(ctx context.Context, _ []string) error {
			// New tabs wait a moment for the agent, so Ctrl-Z would hang them. Nor may a closed stderr end it.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGTSTP, syscall.SIGPIPE)
			// The agent lives for months on a heap of a few megabytes, where collecting often is cheap.
			debug.SetGCPercent(50)
			runtime.MemProfileRate = 0
			options.Home, options.Setup = c.home, c.codeEntry().Line()
			return agent.Run(ctx, options)
		})
	cmd.Flags().BoolVar(&options.NoMenu, "no-menu", false, "show no menu")
	return cmd
}

func (c *cli) quit() *cobra.Command {
	return c.command("quit", "End the agent, however it was started; Chrome keeps running", "tabwarden quit", cobra.NoArgs,
		func(ctx context.Context, _ []string) error {
			if err := api.Send(ctx, c, api.Quit{}); err != nil && !errors.Is(err, api.ErrUnreachable) {
				return err
			}
			return c.awaitStatus(ctx, isDown)
		})
}

func (c *cli) logs() *cobra.Command {
	var (
		lines          uint
		follow, chrome bool
	)
	cmd := c.command("logs", "Print the end of the agent's log", "tabwarden logs --follow\ntabwarden logs --chrome", cobra.NoArgs,
		func(ctx context.Context, _ []string) error {
			path := c.home.Path(config.AgentLog)
			if chrome {
				path = c.home.Of(c.profile).Path(config.ChromeLog)
			}
			if crashes, err := os.Stat(c.home.Path(config.CrashLog)); err == nil && crashes.Size() > 0 {
				say("The service has also written to %s.", c.home.Path(config.CrashLog))
			}
			if _, err := os.Stat(path); err != nil {
				return fmt.Errorf("there is no log yet, so the agent may never have run: %w", err)
			}
			args := []string{"-n", strconv.Itoa(int(lines)), path}
			if follow {
				args = append([]string{"-F"}, args...)
			}
			tail := exec.CommandContext(ctx, "tail", args...)
			tail.Stdout, tail.Stderr = os.Stdout, os.Stderr
			if err := tail.Run(); ctx.Err() == nil {
				return err
			}
			return nil
		})
	cmd.Flags().UintVarP(&lines, "lines", "n", 100, "how many lines")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing")
	cmd.Flags().BoolVar(&chrome, "chrome", false, "print Chrome's own output instead")
	return cmd
}

func (c *cli) version() *cobra.Command {
	return c.withJSON(&cobra.Command{Use: "version", Short: "Print the version", Example: "  tabwarden version", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return c.report(map[string]string{"version": release()}, func(w io.Writer) { row(w, "tabwarden "+release()) })
		}})
}
